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

  template <class V>
  struct divided {
    V p;
    math::log_ratio_parts<V> log;
    V excess;  ///< What scaling took from q, or infinity where the term is infinite.
  };
  template <class V>
  KULLBACK_HD static divided<V> begin_term(V p, V q) {
    using namespace math;
    // Not const, which would make GCC keep the parts in memory.
    log_ratio_parts<V> log = split_log_ratio(floored(p), floored(q));
    return {floored(p), log, select(q == V(0) && p > V(0), V(infinity), floored(q) - log.scaled_b)};
  }
  template <class V>
  KULLBACK_HD static V end_term(divided<V> begun) {
    using math::mul_add;
    return mul_add(begun.p, begun.log.rest(), mul_add(begun.log.gap, begun.log.s, begun.excess));
  }

  /// p log(p / q) - p + q. The addition sums to zero over a row, and keeps terms from cancelling.
  /// The relative error is under 2e-6, or 2e-14 in double.
  template <class V>
  KULLBACK_HD static V term(V p, V q) {
    return end_term(begin_term(p, q));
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
