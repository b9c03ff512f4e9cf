#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "kullback/fit.hpp"

// How sure a fit is. Each call takes the data and the options that the fit was made from.

namespace kullback {

/// The ends of the interval are NaN where the fit has no likelihood, or did not converge.
struct quantile_estimate {
  double value, lower, upper;
};

/// The fitted model's quantile for each p strictly between 0 and 1, with its profile-likelihood
/// interval at the options' `confidence`.
KULLBACK_API std::vector<quantile_estimate> quantile(context& context, const data_set& data,
                                                     const fit_options& options,
                                                     const fit_result& result,
                                                     std::span<const double> p);

struct bootstrap_options {
  std::int64_t draws = 999;  ///< How many data sets.
  std::uint64_t seed = 0;
};

/// Draws data sets like the given one from the fitted model, and fits each. They get no G-test.
KULLBACK_API std::vector<fit_result> bootstrap(context& context, const data_set& data,
                                               const fit_options& options, const fit_result& result,
                                               const bootstrap_options& plan = {});

/// The same into a table like that of `fit_into`, in host memory, with a column for each draw.
KULLBACK_API void bootstrap_into(context& context, const data_set& data, const fit_options& options,
                                 const fit_result& result, matrix_view<double> table,
                                 std::uint64_t seed = 0);

/// Data sets of a bootstrap, with the arrays that `sets` borrows.
struct drawn_data {
  data_arrays sets;
  std::vector<double> storage;

  drawn_data() = default;
  drawn_data(drawn_data&&) = default;
  drawn_data& operator=(drawn_data&&) = default;
};

/// The data sets that `bootstrap` fits, from the one numbered `first`.
KULLBACK_API drawn_data bootstrap_data(const data_set& data, const fit_options& options,
                                       const fit_result& result, const bootstrap_options& plan,
                                       std::int64_t first = 0);

/// Throws `invalid_input` unless the name is "ks", "cvm" or "ad".
KULLBACK_API edf_statistic edf_statistic_named(std::string_view name);

struct test_result {
  double statistic, p_value;
};

/// Tests whether the family fits. The p-value comes from a bootstrap, and so allows for the
/// parameters' having been estimated.
KULLBACK_API test_result test(context& context, const data_set& data, const fit_options& options,
                              const fit_result& result, edf_statistic statistic,
                              const bootstrap_options& plan = {});

}  // namespace kullback
