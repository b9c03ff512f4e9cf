#pragma once

#include "kernels/families/family.hpp"
#include "kernels/math/beta_tails.hpp"

namespace kullback::family {

struct logseries {
  static constexpr std::string_view name = "logseries";
  static constexpr std::string_view summary = "mass in proportion to p^k / k, on 1, 2, 3, ...";
  static constexpr outcomes support = counts_from_one;
  static constexpr std::array parameters{parameter{"p", open_unit}};
  static constexpr values example{{0.9}};

  template <class V>
  struct candidate {
    V p, log_p, log_total;
  };
  template <class V>
  KULLBACK_HD static candidate<V> prepare(const arguments<V>& theta, origin) {
    return {theta[0], log(theta[0]), log(-log1p(-theta[0]))};
  }

  template <class V>
  KULLBACK_HD static V log_pdf(outcome k, const candidate<V>& c) {
    return k.x < 1 ? V(-infinity) : k.x * c.log_p - k.log_x - c.log_total;
  }
  template <class V>
  KULLBACK_HD static V log_change(step<V> s, const candidate<V>& c, origin) {
    return s.by * c.log_p - s.log_growth;
  }
  /// The sum from k up is the incomplete beta integral B_p(k, 0). Its fraction is slow for p near
  /// 1, where the sum below k has a quick series in 1 - p.
  template <class V>
  KULLBACK_HD static log_tails<V> tails(outcome k, const candidate<V>& c) {
    const V y = 1 - c.p;
    const auto near_one = k.x * y < 1;
    const V fraction = beta_fraction<V>({V(k.x), V(0), c.p, y, k.x * y}, !near_one);
    V above = k.x * c.log_p - log(fraction) - c.log_total;
    if (any(near_one)) {
      V term = 1, head = digamma(k.x) + std::numbers::egamma;
      for (double j = 1; j < 20; ++j) {
        term *= (j - k.x) / j * y;
        head += term / j;
      }
      above = select(near_one, log1p(head / log(y)), above);
    }
    return from_above(above);
  }

  struct likelihood {
    template <class V>
    KULLBACK_HD static V cross_entropy(const moments& data, const arguments<V>& theta) {
      return -log_pdf({data.mean, data.log_mean}, prepare(theta, data.origin));
    }
  };

  static constexpr auto optimum = optimum_kind::single;
  KULLBACK_HD static values start(const data_part& data) {
    const double mean = max(data.inside.mean, 1.01);
    return {{1 - 1 / (mean * (1 + log(mean)))}};
  }
};

}  // namespace kullback::family
