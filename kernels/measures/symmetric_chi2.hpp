#pragma once

#include "kernels/measures/defaults.hpp"

namespace kullback::measure {

/// sum (p - q)^2 / (p + q) / 2, the chi-squared distance by which histograms of images are
/// compared.
struct symmetric_chi2 : defaults {
  static constexpr std::string_view name = "symmetric_chi2";
  static constexpr std::string_view summary = "symmetric chi-squared, sum (p - q)^2 / (p + q) / 2";
  static constexpr bool symmetric = true;
  static constexpr bool has_unit = false;
  static constexpr double largest_sum = 1;
  static constexpr spiral_bound spiral{0.5, 0.913};  ///< The term is at most 21% more.

  template <class V>
  KULLBACK_HD static V term(V p, V q) {
    return V(0.5) * (p - q) * math::quotient(p - q, floored(p + q));
  }
};

}  // namespace kullback::measure
