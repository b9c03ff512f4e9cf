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

  template <class V>
  KULLBACK_HD V term(V p, V q) const {
    return V(0.5) * (p - q) * math::quotient(p - q, floored(p + q));
  }

  static constexpr int centred_features = 2;
  template <side, class V>
  KULLBACK_HD centred_bin<V, 2> centred(V stored, const centre_bin<V>& c) const {
    return spiral_bound(stored, c, 0.5, 0.913);  // The term is at most 21% more.
  }
};

}  // namespace kullback::measure
