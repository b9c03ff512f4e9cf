#pragma once

#include "kernels/models/candidates.hpp"

namespace kullback {

/// Sums over cells that depend on no parameter but the first, and so stand in for the cells.
struct shared_sums {
  enum class form {
    none,
    table,       ///< One sum, or one for each value on the first parameter's axis.
    series,      ///< A Chebyshev series in the logarithm of the first parameter.
    log_series,  ///< The same, for the logarithm of the sum.
  };

  form given = form::none;
  /// `per_set` sums or coefficients for each data set.
  const double* values = nullptr;
  std::int64_t per_set = 0;
  /// A series covers the logarithms from `centre` - `radius` to `centre` + `radius`.
  double centre = 0, radius = 1;

  KULLBACK_HD bool known() const { return given != form::none; }

  /// One data set's table, as an axis beside the first.
  KULLBACK_HD axis_view table_of(std::int64_t set, const axis_view& first) const {
    return {.table = values + set * per_set,
            .table_size = per_set,
            .size = per_set,
            .stride = first.stride};
  }

  /// One data set's series, by Clenshaw's recurrence.
  template <class V>
  KULLBACK_HD V series_at(std::int64_t set, V first) const {
    using namespace math;
    const double* coefficients = values + set * per_set;
    const V twice = (quick_log(first) - centre) * (2 / radius);
    V next = 0, after = 0;
    for (std::int64_t k = per_set - 1; k > 0; --k) {
      const V term = mul_add(twice, next, coefficients[k] - after);
      after = next;
      next = term;
    }
    const V sum = mul_add(0.5 * twice, next, coefficients[0] - after);
    return given == form::log_series ? exp(sum) : sum;
  }
};

}  // namespace kullback
