#pragma once

#include "kernels/math/exponential.hpp"
#include "kernels/measures/kl.hpp"

namespace kullback::measure {

/// log(S) / (A - 1), with S = sum p^A q^(1 - A).
struct renyi : defaults {
  static constexpr std::string_view name = "renyi:A";
  static constexpr std::string_view summary = "Renyi divergence, log(sum p^A q^(1 - A)) / (A - 1)";
  static constexpr bool symmetric = false;
  static constexpr bool reads_stored_logs = true;
  static constexpr bool defers = true;

  double order;

  static constexpr std::string_view domain = "above 0 and at most 1e9";
  constexpr bool is_in_domain() const { return order > 0 && order <= 1e9; }
  constexpr std::string_view special_case() const { return order == 1 ? "kl" : ""; }
  KULLBACK_HD log_sides logs() const { return {.q = order > 1, .by_term = true}; }

  /// (p^A q^(1 - A) - A p - (1 - A) q) / (A - 1). These sum to (S - 1) / (A - 1), and none is
  /// negative. With x = (A - 1) log(p / q), it is (p e^x - p) / (A - 1) - (p - q), or where that
  /// would cancel, KL's term plus p (e^x - 1 - x) / (A - 1).
  template <class V>
  KULLBACK_HD V term(V stored_p, V stored_q) const {
    using namespace math;
    const oriented<V> bin = orient(stored_p, stored_q);
    const V p = floored(bin.p), q = floored(bin.q), power = V(bin.power);
    kl::divided<V> close = kl{}.begin_term(p, q);
    // What x lacks when it is taken from floored masses.
    const V p_log = min(bin.p, V(0));
    const V shift = V(2) * mul_add(power, p_log - min(bin.q, V(0)), p_log);
    const V x = bin.or_limit(mul_add(power, mul_add(V(2), close.log.s, close.log.rest()), shift));

    const V over = p * V(1 / (order - 1));
    const V near = mul_add(over, exp_excess(x) + shift, V(bin.scale) * kl{}.end_term(close));
    // In two steps, it overflows only if the term does.
    constexpr double least = is_single<V> ? -17 : -38, most = is_single<V> ? 160 : 1400;
    const V root = exp_of_moderate(V(0.5) * min(max(x, V(least)), V(most)));
    const V far = select(x < V(most), mul_add(over * root, root, -over), V(infinity)) +
                  V(bin.scale) * (q - p);
    return select(bin.p == bin.q, V(0), max(select(abs(x) < V(1), near, far), V(0)));
  }

  /// Once S is under 1/4 its digits cancel, and it can overflow.
  static constexpr double finish_gain = 2.2;
  template <class V>
  KULLBACK_HD V finish(V sum, V unit) const {
    using namespace math;
    const V excess = V(order - 1) * sum;
    const auto known = excess > V(-0.75) && excess < V(infinity);
    const V log = abs(log1p(select(known, excess, V(0))));
    return select(known, log * V(1 / abs(order - 1)) * unit, V(not_a_number));
  }

  /// log(p^A q^(1 - A)), over a `span` that keeps it in range.
  template <class V>
  KULLBACK_HD V exponent(V stored_p, V stored_q) const {
    using namespace math;
    const oriented<V> bin = orient(stored_p, stored_q);
    const V p = floored(bin.p), p_log = min(bin.p, V(0));
    const V half_log = mul_add(V(0.5), log_ratio(p, V(1)), p_log);
    const V half_ratio = mul_add(V(0.5), log_ratio(p, floored(bin.q)), p_log - min(bin.q, V(0)));
    return bin.or_limit(mul_add(V(2 * bin.power / span()), half_ratio, V(2 / span()) * half_log));
  }
  KULLBACK_HD double span() const { return 2 * math::max(order, 1.0); }
  /// A bin's share of S, if the largest has 1.
  template <class V>
  KULLBACK_HD V scaled(V exponent, V peak) const {
    using namespace math;
    return select(exponent < peak, exp_of_moderate(max(V(span()) * (exponent - peak), V(-60))),
                  V(1));
  }
  template <class T>
  KULLBACK_HD T from_exponents(T peak, T total) const {
    return static_cast<T>(peak * (span() / (order - 1)) + math::log(total) / (order - 1));
  }

  /// With r = p / c and s = q / c, the features are c (r^A - 1) and (s^(1 - A) - 1) / (1 - A).
  static constexpr int centred_features = 1;
  static constexpr bool centred_exactly = true;
  template <side Side, class V>
  KULLBACK_HD centred_bin<V, 1> centred(V stored, const centre_bin<V>& c) const {
    using namespace math;
    const V x = V(Side == side::p ? order : 1 - order) * log_over_centre(stored, c.mass);
    const auto empty = stored == V(0), huge = x > V(20);
    const V excess = select(empty, V(-1), expm1_of_moderate(select(huge, V(0), max(x, V(-60)))));
    if constexpr (Side == side::p) {
      const V offset = select(huge, V(unbounded_offset), term(stored, c.mass));
      const V gap = c.mass * excess;
      return {.offset = offset, .features = {gap * c.inverse_weight}, .gap = gap};
    } else {
      const V offset = select(huge, V(unbounded_offset), term(c.mass, stored));
      const V log = excess * V(1 / (1 - order));
      if (order < 1) return log_feature(offset, log, c);
      return log_feature(select(empty, -c.mass, offset), select(empty, V(0), log), c);
    }
  }

 private:
  /// Order A between p and q is A / (1 - A) times order 1 - A between q and p. Taking the order
  /// that is at least 1/2 keeps the parts of a term from cancelling.
  template <class V>
  struct oriented {
    V p, q;
    double power;  ///< Of p / q: that order less 1.
    double scale;
    double without_q;  ///< The limit of an exponent as q vanishes.

    KULLBACK_HD V or_limit(V exponent) const {
      using math::select;
      return select(p == V(0), V(-math::infinity), select(q == V(0), V(without_q), exponent));
    }
  };
  template <class V>
  KULLBACK_HD oriented<V> orient(V p, V q) const {
    if (order < 0.5) return {q, p, -order, order / (1 - order), -math::infinity};
    return {p, q, order - 1, 1, order > 1 ? math::infinity : -math::infinity};
  }
};

}  // namespace kullback::measure
