#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kullback/context.hpp"
#include "kullback/data.hpp"
#include "kullback/error.hpp"
#include "kullback/family.hpp"
#include "kullback/grid.hpp"
#include "kullback/verification.hpp"

namespace kullback {

/// How data is held against a model, in sweeps and fits alike.
struct model_options {
  std::string measure = "kl";
  std::optional<double> base = {};
  std::optional<range> truncate = {};  ///< Renormalise the model over this range.
  /// Equal bins for continuous observations under `js` and `reverse_kl`; by default ceil(sqrt(n)).
  std::optional<std::int64_t> bins = {};
};

struct sweep_options {
  model_options model = {};
  bool paired = false;  ///< The axes are one list of candidates; an axis of one value is repeated.
  /// Where to put every divergence, if anywhere: `count_candidates` values for each data set.
  std::span<double> divergences = {};
  int divergences_device = host_memory;  ///< Whose memory that is.
};

struct sweep_result {
  model best = {};  ///< With the parameters named as in the grid.
  std::int64_t best_index = -1;
  std::int64_t candidates = 0;
  double divergence = 0;
  /// The best has a parameter at its least or greatest value, so the optimum may lie beyond.
  bool on_edge = false;
  /// What a reader must know about the divergence, such as that it is an estimate; or empty.
  std::string_view note = {};
  /// In a batch, why this data set has no result; otherwise empty.
  std::string error = {};
  fault why = {};  ///< The same as data.
  /// What `divergence` is: "cross_entropy" for censored or exposed data, else the measure asked
  /// for.
  std::string_view measure = {};
};

KULLBACK_API std::int64_t count_candidates(const grid& grid, bool paired = false);

/// Scores every candidate against the data and returns the best. Ties go to the lower index.
KULLBACK_API sweep_result sweep(context& context, const data_set& data, std::string_view family,
                                const grid& grid, const sweep_options& options = {});

/// Sweeps every data set in one call. One that is degenerate gets an `error`, and NaN divergences.
KULLBACK_API std::vector<sweep_result> sweep(context& context, std::span<const data_set> batch,
                                             std::string_view family, const grid& grid,
                                             const sweep_options& options = {});

/// The rows of a table of sweeps, such as "lambda" and "best_index".
KULLBACK_API std::vector<std::string> sweep_fields(std::string_view family, const grid& grid);

/// Sweeps every data set into a table with a row for each field and a column for each data set, in
/// host memory or on the GPU of the other arguments. A row's elements are adjacent.
KULLBACK_API void sweep_into(context& context, const data_batch& batch, std::string_view family,
                             const grid& grid, matrix_view<double> table,
                             const sweep_options& options = {});

/// The columns of such a table, in host memory, as results with their messages.
KULLBACK_API std::vector<sweep_result> read_sweeps(matrix_view<const double> table,
                                                   std::string_view family, const grid& grid,
                                                   const sweep_options& options = {});

/// Holds a sweep to the reference: every candidate or, on a large job, the best, its neighbours
/// and a seeded sample. Call it with the sweep's own context and arguments.
KULLBACK_API verification verify_sweep(context& context, const data_set& data,
                                       std::string_view family, const grid& grid,
                                       const sweep_options& options, const sweep_result& result);

}  // namespace kullback
