#pragma once

#include "kernels/families/loglogistic.hpp"
#include "kernels/families/pareto.hpp"
#include "kernels/families/weibull.hpp"

namespace kullback::family {

struct burr {
  static constexpr std::string_view name = "burr";
  static constexpr std::string_view summary =
      "Burr's type XII, which exceeds x with chance (1 + (x / scale)^c)^-d";
  static constexpr outcomes support{positive};
  static constexpr std::array parameters{parameter{"c", positive}, parameter{"d", positive},
                                         parameter{"scale", positive, role::typical}};
  static constexpr values example{{3, 0.8, 6}};

  template <class V>
  struct candidate {
    V c, d, log_scale, log_d, offset;
  };
  template <class V>
  KULLBACK_HD static candidate<V> prepare(const arguments<V>& theta, origin from) {
    const V log_d = quick_log(theta[1]);
    return {theta[0], theta[1], log_quotient(theta[2], V(from.x)), log_d,
            quick_log(theta[0]) + log_d - from.log_x};
  }

  /// The log of (x / scale)^c.
  template <class V>
  KULLBACK_HD static V log_power(double log_x, const candidate<V>& c) {
    return c.c * (log_x - c.log_scale);
  }
  /// log(1 + exp(t)) less max(t, 0). A huge d multiplies it, so it keeps its relative accuracy.
  template <class V>
  KULLBACK_HD static V bend(V t) {
    return quick_log1p(exp(-abs(t)));
  }
  template <class V>
  KULLBACK_HD static V log_pdf(outcome at, const candidate<V>& c) {
    const V t = log_power(at.log_x, c);
    return (c.offset - at.log_x) + min(t, V(0)) - c.d * max(t, V(0)) - (c.d + 1) * bend(t);
  }
  template <class V>
  KULLBACK_HD static V log_change(step<V> s, const candidate<V>& c, origin from) {
    const V t = c.c * (log_quotient(s.from, V(from.x)) - c.log_scale), by = c.c * s.log_growth;
    // The change in log(1 + exp(t)), of which a step far from t = 0 has all or none.
    const V short_step = quick_log1p(expm1_of_moderate(min(max(by, V(-1)), V(1))) / (1 + exp(-t)));
    const V long_step = (max(t + by, V(0)) - max(t, V(0))) + (bend(t + by) - bend(t));
    return by - s.log_growth - (c.d + 1) * select(abs(by) < 1, short_step, long_step);
  }
  template <class V>
  KULLBACK_HD static V log_survival(outcome at, const candidate<V>& c) {
    const V t = log_power(at.log_x, c);
    return -c.d * (max(t, V(0)) + bend(t));
  }
  /// The lower tail stays in logarithms where the power itself would underflow.
  template <class V>
  KULLBACK_HD_OUTLINED static log_tails<V> tails(outcome at, candidate<V> c) {
    const V t = log_power(at.log_x, c), above = log_survival(at, c);
    return {select(max(t, t + c.log_d) < -40, t + c.log_d, log_complement(above)), above};
  }

  static constexpr auto optimum = optimum_kind::several;
  KULLBACK_HD static values start(const data_part& data) {
    const values at_one = loglogistic::start(data);
    return {{at_one[0], 1, at_one[1]}};
  }

  struct limit {
    using family = weibull;
    static constexpr std::string_view meaning =
        "d, scale -> inf: the tail is lighter than any power, so the best fit is a Weibull";
    static constexpr std::array parameters{becomes(0), tends_to(infinity), tends_to(infinity)};
  };
  struct other_limit {
    using family = pareto;
    static constexpr std::string_view meaning =
        "c -> inf, d -> 0: the density starts at its peak, so the best fit is a Pareto";
    static constexpr std::array parameters{tends_to(infinity), tends_to(0), becomes(0)};
  };
};

}  // namespace kullback::family
