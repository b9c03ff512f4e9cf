#pragma once

#include "kernels/families/family.hpp"
#include "kernels/math/normal_tails.hpp"

namespace kullback::family {

struct normal {
  static constexpr std::string_view name = "normal";
  static constexpr std::string_view summary =
      "the bell curve of mean mu and standard deviation sigma";
  static constexpr outcomes support{real};
  static constexpr std::array parameters{parameter{"mu", real, role::location},
                                         parameter{"sigma", positive}};
  static constexpr values example{{-3, 2}};

  template <class V>
  struct candidate {
    V mu, inverse_sigma, log_peak;
  };
  template <class V>
  KULLBACK_HD static candidate<V> prepare(const arguments<V>& theta, origin) {
    return {theta[0], 1 / theta[1], -quick_log(theta[1]) - log_root_two_pi};
  }

  template <class V>
  KULLBACK_HD static V log_pdf(outcome at, const candidate<V>& c) {
    const V z = (at.x - c.mu) * c.inverse_sigma;
    return mul_add(-0.5 * z, z, c.log_peak);
  }
  template <class V>
  KULLBACK_HD static V log_change(step<V> s, const candidate<V>& c, origin) {
    const V by = s.by * c.inverse_sigma;
    return -by * ((s.from - c.mu) * c.inverse_sigma + 0.5 * by);
  }
  template <class V>
  KULLBACK_HD static log_tails<V> tails(outcome at, const candidate<V>& c) {
    return normal_tails((at.x - c.mu) * c.inverse_sigma);
  }
  template <class V>
  KULLBACK_HD static V survival(outcome at, const candidate<V>& c) {
    return normal_survival((at.x - c.mu) * c.inverse_sigma);
  }

  /// For data whose mean is `shift` from mu.
  template <class V>
  KULLBACK_HD static V mean_loss(V shift, double deviation, const candidate<V>& c) {
    const V z = shift * c.inverse_sigma, spread = deviation * c.inverse_sigma;
    return 0.5 * (z * z + spread * spread) - c.log_peak;
  }

  struct likelihood {
    template <class V>
    KULLBACK_HD static V cross_entropy(const moments& data, const arguments<V>& theta) {
      return mean_loss(data.mean - theta[0] + data.mean_residual, data.deviation,
                       prepare(theta, data.origin));
    }
  };

  struct search : usual_search {
    static constexpr std::string_view truncated_limit = "an exponential";
  };

  static constexpr auto optimum = optimum_kind::at_start;
  KULLBACK_HD static values start(const data_part& data) {
    return {{data.inside.mean, data.inside.deviation}};
  }
};

}  // namespace kullback::family
