#pragma once

#include "kernels/measures/defaults.hpp"

namespace kullback::measure {

/// sum |p - q| / 2.
struct total_variation : defaults {
  static constexpr std::string_view name = "total_variation";
  static constexpr std::string_view summary = "total variation distance, sum |p - q| / 2";
  static constexpr bool symmetric = true;
  static constexpr bool has_unit = false;
  static constexpr double largest_sum = 1;

  template <class V>
  KULLBACK_HD V term(V p, V q) const {
    using namespace math;
    return V(0.5) * abs(p - q);
  }
};

}  // namespace kullback::measure
