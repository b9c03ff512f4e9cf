#pragma once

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
  KULLBACK_HD V term(V p, V q) const {
    return end_term(begin_term(p, q));
  }
  KULLBACK_HD double chunk_weight(double p, double /*q*/) const { return p; }

  static constexpr cell_rule cells = cell_rule::likelihood;
  template <class V>
  KULLBACK_HD static V cell_term(math::probability<V> p, math::probability<V> q) {
    return p.value * (p.log - q.log);
  }

  static constexpr int centred_features = 1;
  static constexpr bool centred_exactly = true;
  template <side Side, class V>
  KULLBACK_HD centred_bin<V, 1> centred(V stored, const centre_bin<V>& c) const {
    using math::select;
    if constexpr (Side == side::p) {
      return gap_feature(term(mass_of(stored), c.mass), mass_of(stored), c);
    } else {
      // An empty bin cancels the offset c of an empty bin of p.
      const V offset = term(c.mass, stored) + times_log_excess(c.mass, stored);
      return log_feature(select(stored == V(0), -c.mass, offset), log_over_centre(stored, c.mass),
                         c);
    }
  }

  template <class V>
  struct divided {
    V p;
    math::log_ratio_parts<V> log;
    V excess;  ///< What scaling took from q, or infinity where the term is infinite.
  };
  template <class V>
  KULLBACK_HD divided<V> begin_term(V p, V q) const {
    using namespace math;
    // Not const, which would make GCC keep the parts in memory.
    log_ratio_parts<V> log = split_log_ratio(floored(p), floored(q));
    return {floored(p), log, select(q == V(0) && p > V(0), V(infinity), floored(q) - log.scaled_b)};
  }
  template <class V>
  KULLBACK_HD V end_term(divided<V> begun) const {
    using math::mul_add;
    return mul_add(begun.p, begun.log.rest(), mul_add(begun.log.gap, begun.log.s, begun.excess));
  }
};

}  // namespace kullback::measure
