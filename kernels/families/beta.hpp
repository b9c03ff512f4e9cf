#pragma once

#include "kernels/families/family.hpp"
#include "kernels/math/beta_tails.hpp"

namespace kullback::family {

struct beta {
  static constexpr std::string_view name = "beta";
  static constexpr std::string_view summary =
      "shares between 0 and 1, whose mean is alpha / (alpha + beta)";
  static constexpr outcomes support{open_unit};
  static constexpr std::array parameters{parameter{"alpha", positive}, parameter{"beta", positive}};
  static constexpr values example{{2, 5}};

  /// `log_peak` is the greatest log of x^a (1 - x)^b / B(a, b).
  template <class V>
  struct candidate {
    V a, b, log_peak, log_origin;
  };
  template <class V>
  KULLBACK_HD static candidate<V> prepare(const arguments<V>& theta, origin from) {
    const V a = theta[0], b = theta[1];
    const V remainders =
        factorial_remainder(a + b) - factorial_remainder(a) - factorial_remainder(b);
    return {a, b, remainders + quick_log(min(a, b) * (max(a, b) / (a + b))), V(from.log_x)};
  }

  /// The distribution of 1 - x.
  template <class V>
  KULLBACK_HD static candidate<V> mirrored(const candidate<V>& c) {
    return {c.b, c.a, c.log_peak, c.log_origin};
  }

  template <class V>
  KULLBACK_HD static trials<V> split(double x, const candidate<V>& c) {
    // 1 - x in two parts, so that the gap keeps its digits where it cancels.
    const double y = 1 - x, y_residual = (1 - y) - x;
    const V expected = c.b * x;
    return {c.a, c.b, V(x), V(y),
            fma(c.a, V(y), -expected) + (c.a * y_residual - fma(c.b, V(x), -expected))};
  }
  template <class V>
  KULLBACK_HD static V log_pdf(outcome at, const candidate<V>& c) {
    if (at.x >= 1)
      return select(V(at.x) > 1 || c.b > 1, V(-infinity), select(c.b < 1, V(infinity), log(c.a)));
    return c.log_peak - deviance(split(at.x, c)) - (c.log_origin + (at.log_x + log1p(-at.x)));
  }
  /// Whether a far tail can be integrated as one that is nearly exponential.
  template <class V>
  KULLBACK_HD static auto falls_steeply(const candidate<V>& c) {
    return c.b > 7 || c.a > 1e3;
  }
  template <class V>
  KULLBACK_HD static V log_change(step<V> s, const candidate<V>& c, origin) {
    const V share = -s.by / (1 - s.from);
    return select(share > -1, (c.a - 1) * s.log_growth + (c.b - 1) * log1p(max(share, V(-1))),
                  V(-infinity));
  }
  template <class V>
  KULLBACK_HD_OUTLINED static log_tails<V> tails(outcome at, candidate<V> c) {
    const trials<V> t = split(at.x, c);
    return beta_tails(t, c.log_peak - deviance(t));
  }

  struct likelihood {
    /// Its mean is the `log_gap` of 1 - x.
    template <class V>
    KULLBACK_HD static V shared_term(const moments& data, outcome at, V) {
      const double inverse = 1 / (1 - data.mean);
      return deviance(1., (1 - at.x) * inverse, (at.x - data.mean) * inverse);
    }
    template <class V>
    KULLBACK_HD static V cross_entropy(const moments& data, const arguments<V>& theta, V sum) {
      return (theta[0] - 1) * (data.log_gap - data.mean_residual / data.mean) +
             (theta[1] - 1) * (sum + data.mean_residual / (1 - data.mean)) -
             log_pdf(data.origin.place(data.mean), prepare(theta, data.origin));
    }
  };

  static constexpr auto optimum = optimum_kind::single;
  KULLBACK_HD static values start(const data_part& data) {
    const moments& m = data.inside;
    const double size = max(m.mean / m.deviation * (1 - m.mean) / m.deviation - 1, 0.05);
    return {{size * m.mean, size * (1 - m.mean)}};
  }
};

}  // namespace kullback::family
