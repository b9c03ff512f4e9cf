#pragma once

#include "kernels/families/cell_mass.hpp"
#include "kernels/families/poisson.hpp"

namespace kullback::family {

struct zero_inflated_poisson {
  static constexpr std::string_view name = "zero_inflated_poisson";
  static constexpr std::string_view summary = "0 with chance pi, otherwise a Poisson count";
  static constexpr outcomes support = counts;
  static constexpr std::array parameters{parameter{"lambda", non_negative}, parameter{"pi", unit}};
  static constexpr values example{{4, 0.3}};

  template <class V>
  struct candidate {
    poisson::candidate<V> count;
    V log_extra, log_rest, log_zero;
    probability<V> first_ratio;
  };
  template <class V>
  KULLBACK_HD static candidate<V> prepare(const arguments<V>& theta, origin from) {
    const V log_extra = log(theta[1]), log_rest = log1p(-theta[1]);
    const V log_zero = log_add(log_extra, log_rest - theta[0]);
    const auto count = poisson::prepare(theta, from);
    return {count, log_extra, log_rest, log_zero,
            from_log(count.log_lambda + (log_rest - count.lambda - log_zero))};
  }

  template <class V>
  KULLBACK_HD static V log_pdf(outcome k, const candidate<V>& c) {
    return k.x == 0 ? c.log_zero : c.log_rest + poisson::log_pdf(k, c.count);
  }
  template <class V>
  KULLBACK_HD static V log_change(step<V> s, const candidate<V>& c, origin from) {
    return poisson::log_change(s, c.count, from);
  }
  struct recurrence {
    template <class V>
    KULLBACK_HD static V ratio(double k, const candidate<V>& c) {
      return k > 0 ? c.count.lambda : c.first_ratio.value;
    }
    template <class V>
    KULLBACK_HD static V log_ratio(double k, const candidate<V>& c) {
      return k > 0 ? c.count.log_lambda : c.first_ratio.log;
    }
  };
  template <class V>
  struct walk {
    mass_walk<poisson, V> counts;

    KULLBACK_HD V log_mass(outcome lower, outcome upper, origin from, const candidate<V>& c) {
      const V counted = c.log_rest + counts.log_mass(lower, upper, from, c.count);
      return lower.x <= 0 && upper.x > 0 ? log_add(c.log_extra, counted) : counted;
    }
  };

  struct exposure : poisson::exposure {
    template <class V>
    KULLBACK_HD static V shared_term(double k, const candidate<V>& c) {
      return k == 0 ? V(0) : c.log_rest + poisson::exposure::shared_term(k, c.count);
    }
    template <class V>
    KULLBACK_HD static V own_term(double k, double by, const candidate<V>& c) {
      return k == 0 ? log_add(c.log_extra, c.log_rest - c.count.lambda * by)
                    : poisson::exposure::own_term(k, by, c.count);
    }
  };

  static constexpr auto optimum = optimum_kind::single;
  KULLBACK_HD static values start(const data_part& data) {
    const double mean_above_zero = max(data.inside.mean, 1e-3) / max(1 - data.inside.zeros, 1e-3);
    const double lambda = mean_above_zero * (1 - exp(0.95 - mean_above_zero));
    return {{lambda, max(1 - data.inside.mean / lambda, 0.01)}};
  }

  struct limit {
    using family = poisson;
    static constexpr std::string_view meaning =
        "pi = 0: the data has no excess of zeros, so the best fit is a Poisson";
    static constexpr std::array parameters{becomes(0), tends_to(0)};
  };
};

}  // namespace kullback::family
