#pragma once

#include "kernels/families/family.hpp"

namespace kullback::family {

struct weibull {
  static constexpr std::string_view name = "weibull";
  static constexpr std::string_view summary =
      "lifetimes that survive x with chance exp(-(x / scale)^shape)";
  static constexpr outcomes support{positive};
  static constexpr std::array parameters{parameter{"shape", positive},
                                         parameter{"scale", positive, role::typical}};
  static constexpr values example{{1.7, 12}};

  template <class V>
  struct candidate {
    V shape, log_scale, offset;
  };
  template <class V>
  KULLBACK_HD static candidate<V> prepare(const arguments<V>& theta, origin from) {
    return {theta[0], log_quotient(theta[1], V(from.x)), quick_log(theta[0]) - from.log_x};
  }

  template <class V>
  KULLBACK_HD static V log_hazard(double log_x, const candidate<V>& c) {
    return c.shape * (log_x - c.log_scale);
  }
  template <class V>
  KULLBACK_HD static V log_pdf(outcome at, const candidate<V>& c) {
    const V t = log_hazard(at.log_x, c);
    return t - exp(t) + (c.offset - at.log_x);
  }
  template <class V>
  KULLBACK_HD static V log_change(step<V> s, const candidate<V>& c, origin from) {
    const V growth = s.log_growth, by = c.shape * growth;
    const V hazard = exp(c.shape * (log_quotient(s.from, V(from.x)) - c.log_scale));
    return by - growth -
           hazard * select(by > 60, exp(by), expm1_of_moderate(min(max(by, V(-60)), V(60))));
  }
  static constexpr bool power_hazard = true;
  template <class V>
  KULLBACK_HD static V log_survival(outcome at, const candidate<V>& c) {
    return -exp(log_hazard(at.log_x, c));
  }
  /// The lower tail stays in logarithms where the hazard itself would underflow.
  template <class V>
  KULLBACK_HD static log_tails<V> tails(outcome at, const candidate<V>& c) {
    const V t = log_hazard(at.log_x, c), above = -exp(t);
    return {select(t < -40, t, log_complement(above)), above};
  }

  struct likelihood {
    /// The scale factors out of the mean of (x / scale)^shape, which leaves a sum for each shape.
    template <class V>
    KULLBACK_HD static V shared_term(const moments& data, outcome at, V shape) {
      return exp_to_normal(max(shape * (at.log_x - data.log_greatest), V(negligible_log)));
    }
    template <class V>
    KULLBACK_HD static V cross_entropy(const moments& data, const arguments<V>& theta, V sum) {
      const candidate<V> c = prepare(theta, data.origin);
      return exp(log_hazard(data.log_greatest, c) + quick_log(sum)) - log_hazard(data.log_mean, c) +
             (data.log_mean - c.offset);
    }
  };

  static constexpr auto optimum = optimum_kind::single;
  KULLBACK_HD static values start(const data_part& data) {
    const moments& m = data.inside;
    // Moments of log x, with the shape held down so that one outlier cannot overflow the hazard.
    const double shape =
        min(std::numbers::pi / sqrt(6.) / m.log_deviation, 20 / (m.log_greatest - m.log_mean));
    return {{shape, m.origin.x * exp(m.log_mean + std::numbers::egamma / shape)}};
  }
};

}  // namespace kullback::family
