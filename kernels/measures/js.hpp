#pragma once

#include "kernels/measures/cell_rule.hpp"
#include "kernels/measures/defaults.hpp"
#include "kernels/measures/js_by_roots.hpp"

namespace kullback::measure {

KULLBACK_CONSTANTS(js_smooth_terms, math::ln2 / 2, 0.04828679065289497, 0.02058650524676468,
                   0.011607360204305896, 0.000592896875971978, -0.04060172829765777,
                   -0.08545168395230203, -0.0468375786175765, -0.004756152392336551);
KULLBACK_CONSTANTS(js_singular_terms, 0.08664339721425708, 0.10830381858268757, 0.11907681238413016,
                   0.12408850566806935, 0.11261824638876047, 0.06581201160027018,
                   0.0157488855915001, 0.0007671831471180831);

/// (KL(p || m) + KL(q || m)) / 2 with m = (p + q) / 2.
struct js : defaults {
  static constexpr std::string_view name = "js";
  static constexpr std::string_view summary = "Jensen-Shannon divergence, at most log 2";
  static constexpr bool symmetric = true;
  static constexpr double largest_sum = math::ln2;

  /// (p log(p / m) + q log(q / m)) / 2 = (p - q) s g(v), with s = (p - q) / (p + q) and
  /// v = 1 - s^2. The function g falls from log(2) / 2 to 1 / 4, so nothing cancels. The relative
  /// error is under 3e-6, or 4.5e-13 in double.
  template <class V>
  KULLBACK_HD V term(V p, V q) const {
    return end_term(begin_term(p, q));
  }

  // The terms leave out log 2 per unit of mass, so model mass outside the cells needs no term.
  static constexpr cell_rule cells = cell_rule::occupied;
  template <class V>
  KULLBACK_HD static V cell_term(math::probability<V> p, math::probability<V> q) {
    using namespace math;
    const V sum = p.value + q.value;
    return mul_add(-sum, log_of_normal(sum), mul_add(q.value, q.log, p.value * p.log));
  }
  template <class V>
  KULLBACK_HD static V cell_finish(V sum) {
    return V(math::ln2) + V(0.5) * sum;
  }

  static constexpr int centred_features = 2;
  template <side, class V>
  KULLBACK_HD centred_bin<V, 2> centred(V stored, const centre_bin<V>& c) const {
    return spiral_bound(stored, c, 0.33, 0.8018);  // The term is at most 8.4% more.
  }
  KULLBACK_HD js_by_roots direct_form() const { return {}; }

  template <class V>
  struct divided {
    V gap;
    V s;
  };
  template <class V>
  KULLBACK_HD divided<V> begin_term(V p, V q) const {
    return {p - q, math::quotient(p - q, floored(p + q))};
  }

  /// g is fitted as smooth(v) + singular(v) v log2(v).
  template <class V>
  KULLBACK_HD V end_term(divided<V> begun) const {
    using namespace math;
    const V gap = begun.gap, s = begun.s;
    const V v = mul_add(-s, s, V(1));
    V smooth, singular;
    if constexpr (is_single<V>) {
      smooth = polynomial(v, ln2 / 2, 0.047921396236989794, -0.0006771319577065297,
                          -0.0936838567599953, -0.05013394750258658);
      singular = polynomial(v, 0.08660391036646899, 0.10392240636751235, 0.07126301407325152,
                            0.010865490091575588);
    } else {
      smooth = horner(v, KULLBACK_CONSTANTS_OF(js_smooth_terms));
      singular = horner(v, KULLBACK_CONSTANTS_OF(js_singular_terms));
    }
    return gap * s * mul_add(singular * v, rough_log2(v), smooth);
  }
};

}  // namespace kullback::measure
