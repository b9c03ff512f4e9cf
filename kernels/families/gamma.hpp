#pragma once

#include "kernels/families/family.hpp"
#include "kernels/math/beta_tails.hpp"

namespace kullback::family {

struct gamma {
  static constexpr std::string_view name = "gamma";
  static constexpr std::string_view summary = "the wait for `shape` events at a constant rate";
  static constexpr outcomes support{positive};
  static constexpr std::array parameters{parameter{"shape", positive}, parameter{"rate", positive}};
  static constexpr values example{{2.5, 0.7}};

  template <class V>
  struct candidate {
    V shape, rate, offset;
  };
  template <class V>
  KULLBACK_HD static candidate<V> prepare(const arguments<V>& theta, origin from) {
    return {theta[0], theta[1], quick_log(theta[0]) - factorial_remainder(theta[0]) - from.log_x};
  }

  template <class V>
  KULLBACK_HD static V gap(double x, const candidate<V>& c) {
    return fma(-c.rate, V(x), c.shape);
  }
  template <class V>
  KULLBACK_HD static V log_pdf(outcome at, const candidate<V>& c) {
    return c.offset - at.log_x - deviance(c.shape, c.rate * at.x, gap(at.x, c));
  }
  template <class V>
  KULLBACK_HD static V log_change(step<V> s, const candidate<V>& c, origin) {
    const V share = s.by / s.from;
    return fma(-c.rate, s.from, c.shape) * share - c.shape * deviance(V(1), s.to / s.from, -share) -
           s.log_growth;
  }
  template <class V>
  KULLBACK_HD static log_tails<V> tails(outcome at, const candidate<V>& c) {
    return gamma_tails(c.shape, c.rate * at.x, gap(at.x, c));
  }

  struct likelihood {
    template <class V>
    KULLBACK_HD static V cross_entropy(const moments& data, const arguments<V>& theta) {
      const candidate<V> c = prepare(theta, data.origin);
      return deviance(c.shape, c.rate * data.mean,
                      gap(data.mean, c) - c.rate * data.mean_residual) +
             c.shape * data.log_gap + data.log_mean - c.offset;
    }
    template <class V>
    KULLBACK_HD static linear_terms<V> first_terms(const moments& data, V shape) {
      const V log_shape = log(shape), offset = prepare<V>({{shape}}, data.origin).offset;
      const double log_of_mean = log(data.mean);
      return {shape * (log_shape - log_of_mean + (data.log_gap - 1)) + (data.log_mean - offset),
              shape, shape * (abs(log_shape) + (abs(log_of_mean) + data.log_gap + 1))};
    }
    template <class V>
    KULLBACK_HD static linear_terms<V> second_terms(const moments& data, V rate) {
      return {rate * data.mean, -log(rate), 0};
    }
  };

  static constexpr auto optimum = optimum_kind::single;
  KULLBACK_HD static values start(const data_part& data) {
    // Solves log(shape) - digamma(shape) = log_gap with the first two terms of its series.
    const double gap = max(data.inside.log_gap, 1e-30);
    const double shape = (1 + sqrt(1 + 4 * gap / 3)) / (4 * gap);
    return {{shape, shape / data.inside.mean}};
  }
};

}  // namespace kullback::family
