#pragma once

#include <string_view>

#include "kernels/measures/cell_rule.hpp"
#include "kernels/measures/defaults.hpp"

namespace kullback::measure {

/// KL(p || q) = sum p log(p / q). A bin with p = 0 adds 0; p > 0 with q = 0 adds +inf.
struct kl : defaults {
  static constexpr std::string_view name = "kl";
  static constexpr std::string_view summary = "Kullback-Leibler divergence, sum p log(p / q)";
  static constexpr bool symmetric = false;
  static constexpr bool takes_log_of_q = true;

  /// p log(p / q) - p + q. The addition sums to zero over a row, and keeps terms from cancelling.
  /// The relative error is under 2e-6, or 2e-14 in double.
  template <class V>
  KULLBACK_HD static V term(V p, V q) {
    using namespace math;
    const V a = floored(p), b = floored(q);
    // Not const, which would make GCC keep the parts in memory.
    auto [scaled_b, gap, s, rest] = split_log_ratio(a, b);
    const V finite = mul_add(a, rest, mul_add(gap, s, b - scaled_b));
    return select(q == V(0) && p > V(0), V(infinity), finite);
  }
  KULLBACK_HD static double chunk_weight(double p, double /*q*/) { return p; }

  static constexpr cell_rule cells = cell_rule::likelihood;
  template <class V>
  KULLBACK_HD static V cell_term(math::probability<V> p, math::probability<V> q) {
    return p.value * (p.log - q.log);
  }
  template <class V>
  KULLBACK_HD static V cell_finish(V sum) {
    return sum;
  }
};

}  // namespace kullback::measure
