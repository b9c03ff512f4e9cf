#pragma once

#include "kernels/measures/js.hpp"

namespace kullback::measure {

/// The square root of `js`, taken after the change of base.
struct js_distance : defaults {
  static constexpr std::string_view name = "js_distance";
  static constexpr std::string_view summary = "square root of js, a metric";
  static constexpr bool symmetric = true;
  static constexpr bool rooted = true;
  static constexpr double largest_sum = js::largest_sum;
  using summed = js;

  template <class V>
  KULLBACK_HD V finish(V sum, V unit) const {
    using math::sqrt;
    return sqrt(sum * unit);
  }
};

}  // namespace kullback::measure
