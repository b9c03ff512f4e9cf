#pragma once

#include "kernels/families/reduced_variate.hpp"

namespace kullback::family {

struct gumbel {
  static constexpr std::string_view name = "gumbel";
  static constexpr std::string_view summary =
      "maxima, below x with chance exp(-exp(-(x - location) / scale))";
  static constexpr outcomes support{real};
  static constexpr std::array parameters{parameter{"location", real, role::location},
                                         parameter{"scale", positive}};
  static constexpr values example{{6, 1.5}};

  template <class V>
  struct candidate {
    V location, inverse_scale, offset;
  };
  template <class V>
  KULLBACK_HD static candidate<V> prepare(const arguments<V>& theta, origin) {
    return {theta[0], 1 / theta[1], -quick_log(theta[1])};
  }

  // The standard distribution, of the variate t.

  template <class V>
  KULLBACK_HD static V standard_log_change(V t, V by) {
    return -by - select(by < -60, exp(-t - by),
                        exp(-t) * expm1_of_moderate(min(max(-by, V(-60)), V(60))));
  }
  template <class V>
  KULLBACK_HD static V standard_survival(V t) {
    return 1 - from_log(-from_log(min(-t, V(7))).value).value;
  }
  template <class V>
  KULLBACK_HD_OUTLINED static V log_mass_between(V start, V end, V width) {
    const V log_fall = log_complement(-width) - start;  // Of the log of the CDF.
    return select(log_fall < -40, log_fall, log_complement(-exp(log_fall))) - exp(-end);
  }

  template <class V>
  KULLBACK_HD static V variate(double x, const candidate<V>& c) {
    return (x - c.location) * c.inverse_scale;
  }
  template <class V>
  KULLBACK_HD static V variate_across(V, V by, const candidate<V>& c) {
    return by * c.inverse_scale;
  }
  template <class V>
  using walk = variate_walk<gumbel, V>;

  template <class V>
  KULLBACK_HD static V log_pdf(outcome at, const candidate<V>& c) {
    const V t = variate(at.x, c);
    return c.offset - t - exp(-t);
  }
  template <class V>
  KULLBACK_HD static V log_change(step<V> s, const candidate<V>& c, origin) {
    return standard_log_change((s.from - c.location) * c.inverse_scale, s.by * c.inverse_scale);
  }
  template <class V>
  KULLBACK_HD static V survival(outcome at, const candidate<V>& c) {
    return standard_survival(variate(at.x, c));
  }

  static constexpr auto optimum = optimum_kind::single;
  KULLBACK_HD static values start(const data_part& data) {
    const moments& m = data.inside;
    // From the moments, with the scale held up so that one low outlier cannot overflow.
    const double scale = max(m.deviation * sqrt(6.) / std::numbers::pi, (m.mean - m.least) / 8);
    return {{m.mean - std::numbers::egamma * scale, scale}};
  }
};

}  // namespace kullback::family
