#pragma once

#include <limits>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kullback/sweep.hpp"

namespace kullback {

/// What orders a ranking, where the fits have a likelihood.
enum class criterion { bic, aic };

/// Throws `invalid_input` unless the name is "bic" or "aic".
KULLBACK_API criterion criterion_named(std::string_view name);

struct fit_options {
  model_options model = {};
  std::map<std::string, double, std::less<>> fixed = {};
  double confidence = 0.95;
  criterion rank_by = criterion::bic;
};

/// NaN stands for a figure that does not exist, such as the log-likelihood under `js`.
struct fit_result {
  static constexpr double none = std::numeric_limits<double>::quiet_NaN();

  std::string_view family = {};
  fit_status status = fit_status::failed;
  /// What the boundary means, why the fit did not converge, or why it failed; otherwise empty.
  std::string message = {};
  /// What a reader must know about the divergence, such as that it is an estimate; or empty.
  std::string note = {};

  parameter_values parameters = {};  ///< Fixed ones too. At a boundary some may be infinite.
  parameter_values standard_errors = {};
  parameter_values lower = {}, upper = {};  ///< The ends of the confidence intervals.
  /// What to evaluate: the fit itself or, at a boundary, the family that it tends to.
  model fitted = {};

  double divergence = none;
  double sample_size = none;
  double log_likelihood = none, aic = none, bic = none;
  double g_statistic = none, degrees_of_freedom = none, p_value = none;

  fault why = {};  ///< The message of a fit that failed, as data.

  /// Why the fit may mislead, which a report should say first; or empty.
  std::string warning = {};
  /// Whether a ranking held this continuous family against whole numbers, on cells of k +- 1/2.
  bool rounded = false;
  /// What `divergence` is: "cross_entropy" for censored or exposed data, else the measure asked
  /// for.
  std::string_view measure = {};
  /// Of the `parameters`, row by row in their order: 0 for one that is fixed, and NaN for another
  /// that has no standard error. It is empty if none has one.
  std::vector<double> covariance = {};
};

struct skipped_family {
  std::string_view family;
  std::string reason;
  fault why = {};  ///< The same as data.
};

struct ranking {
  /// Best first: by the criterion where there is one, else by divergence.
  std::vector<fit_result> fits;
  std::vector<skipped_family> skipped;
  /// The best fit's warning, or that the test of fit rejects every family; or empty.
  std::string warning = {};
};

/// The parameters of least divergence from the data. Under `kl` that is maximum likelihood.
KULLBACK_API fit_result fit(context& context, const data_set& data, std::string_view family,
                            const fit_options& options = {});

/// Fits every data set in one call. One that is degenerate gets the status `failed`.
KULLBACK_API std::vector<fit_result> fit(context& context, std::span<const data_set> batch,
                                         std::string_view family, const fit_options& options = {});

/// The rows of a table of fits, such as "r", "r_se" and "aic".
KULLBACK_API std::vector<std::string> fit_fields(std::string_view family,
                                                 const fit_options& options = {});

/// Fits every data set into a table with a row for each field and a column for each data set, in
/// host memory or on the data's GPU. A row's elements are adjacent.
KULLBACK_API void fit_into(context& context, const data_batch& batch, std::string_view family,
                           matrix_view<double> table, const fit_options& options = {});

/// The columns of such a table, in host memory, as results with their messages.
KULLBACK_API std::vector<fit_result> read_fits(matrix_view<const double> table,
                                               std::string_view family,
                                               const fit_options& options = {});

/// Fits several families. `families` holds names, or just "discrete" or "continuous". Left empty,
/// it is continuous, except that whole numbers from 0 up are counts unless they are clearly
/// likelier as rounded measurements. A fixed parameter applies to each family that has it.
KULLBACK_API ranking rank(context& context, const data_set& data,
                          std::span<const std::string> families = {},
                          const fit_options& options = {});

/// Ranks the same families for every data set. One that nothing fits has only `skipped` entries.
KULLBACK_API std::vector<ranking> rank(context& context, std::span<const data_set> batch,
                                       std::span<const std::string> families = {},
                                       const fit_options& options = {});

/// Recomputes a fit's divergence with the reference.
KULLBACK_API verification verify_fit(const data_set& data, const fit_options& options,
                                     const fit_result& result);

}  // namespace kullback
