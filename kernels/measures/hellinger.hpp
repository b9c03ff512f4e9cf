#pragma once

#include "kernels/measures/defaults.hpp"

namespace kullback::measure {

/// sqrt(1 - sum sqrt(p q)), summed as squared differences so that nothing cancels.
struct hellinger : defaults {
  static constexpr std::string_view name = "hellinger";
  static constexpr std::string_view summary = "Hellinger distance, sqrt(1 - sum sqrt(p q))";
  static constexpr bool symmetric = true;
  static constexpr bool has_unit = false;
  static constexpr bool rooted = true;
  static constexpr double largest_sum = 1;

  template <class V>
  KULLBACK_HD static V term(V p, V q) {
    using namespace math;
    const V gap = sqrt(p) - sqrt(q);
    return V(0.5) * gap * gap;
  }
  KULLBACK_HD static double chunk_weight(double p, double q) { return math::sqrt(p * q); }
};

}  // namespace kullback::measure
