#pragma once

#include <cstdint>
#include <limits>
#include <map>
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
  /// How many bins share out continuous observations, except under `kl`; by default about sqrt(n).
  std::optional<std::int64_t> bins = {};
};

struct sweep_options {
  model_options model = {};
  bool paired = false;  ///< The axes are one list of candidates; an axis of one value is repeated.
  /// Where to put every divergence, if anywhere: `count_candidates` values for each data set.
  std::span<double> divergences = {};
  int divergences_device = host_memory;  ///< Whose memory that is.
  std::int64_t top = 0;                  ///< How many of the best candidates to keep.
  /// The parameters to profile. Neither these nor `top` need the divergences to be kept.
  std::vector<std::string> profiles = {};
};

/// `candidate_at` gives its parameters.
struct scored_candidate {
  std::int64_t index;
  double divergence;
};

/// For each value on a parameter's axis, the least divergence of the candidates that have it.
using profiles_by_name = std::map<std::string, std::vector<double>, std::less<>>;

/// What `top` and `profiles` ask for. Both are empty for a data set that has no result.
struct sweep_summary {
  std::vector<scored_candidate> top = {};  ///< Best first.
  profiles_by_name profiles = {};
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
  /// NaN for weights and densities.
  double sample_size = std::numeric_limits<double>::quiet_NaN();
  std::vector<scored_candidate> top = {};  ///< Best first.
  profiles_by_name profiles = {};
};

KULLBACK_API std::int64_t count_candidates(const grid& grid, bool paired = false);
/// A candidate's value on each axis, in the grid's order.
KULLBACK_API std::vector<double> candidate_at(const grid& grid, std::int64_t index,
                                              bool paired = false);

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
/// host memory or on the GPU of the other arguments. A row's elements are adjacent. Returns a
/// summary for each data set if the options ask for one.
KULLBACK_API std::vector<sweep_summary> sweep_into(context& context, const data_batch& batch,
                                                   std::string_view family, const grid& grid,
                                                   matrix_view<double> table,
                                                   const sweep_options& options = {});

/// The columns of such a table, in host memory, as results with their messages.
KULLBACK_API std::vector<sweep_result> read_sweeps(matrix_view<const double> table,
                                                   std::string_view family, const grid& grid,
                                                   const sweep_options& options = {});

/// The greatest divergence in the confidence region: that of a candidate which the likelihood-ratio
/// test against the best just accepts. Throws `invalid_input` without `kl` or a sample size.
KULLBACK_API double region_limit(const sweep_result& result, const grid& grid,
                                 const model_options& options = {}, double level = 0.95);
/// Whether each candidate lies in that region. The options hold that data set's divergences.
KULLBACK_API std::vector<bool> region(const sweep_result& result, const grid& grid,
                                      const sweep_options& options, double level = 0.95);

/// Holds a sweep to the reference: every candidate or, on a large job, the best, its neighbours
/// and a seeded sample. Call it with the sweep's own context and arguments.
KULLBACK_API verification verify_sweep(context& context, const data_set& data,
                                       std::string_view family, const grid& grid,
                                       const sweep_options& options, const sweep_result& result);

}  // namespace kullback
