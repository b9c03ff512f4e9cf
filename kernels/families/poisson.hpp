#pragma once

#include "kernels/families/family.hpp"
#include "kernels/math/beta_tails.hpp"

namespace kullback::family {

struct poisson {
  static constexpr std::string_view name = "poisson";
  static constexpr std::string_view summary = "events in a period, at the mean rate lambda";
  static constexpr outcomes support = counts;
  static constexpr std::array parameters{parameter{"lambda", non_negative}};
  static constexpr values example{{6.5}};

  template <class V>
  struct candidate {
    V lambda, log_lambda;
  };
  template <class V>
  KULLBACK_HD static candidate<V> prepare(const arguments<V>& theta, origin) {
    return {theta[0], log(theta[0])};
  }

  template <class V>
  KULLBACK_HD static V log_pdf(outcome k, const candidate<V>& c) {
    return log_poisson_term(V(k.x), c.lambda, k.x - c.lambda);
  }
  template <class V>
  KULLBACK_HD static V log_change(step<V> s, const candidate<V>& c, origin) {
    return s.by * c.log_lambda - log_gamma_change(s.from + 1, s.by);
  }
  struct recurrence {
    template <class V>
    KULLBACK_HD static V ratio(double /*k*/, const candidate<V>& c) {
      return c.lambda;
    }
    template <class V>
    KULLBACK_HD static V log_ratio(double /*k*/, const candidate<V>& c) {
      return c.log_lambda;
    }
  };
  template <class V>
  KULLBACK_HD static log_tails<V> tails(outcome k, const candidate<V>& c) {
    return swapped(gamma_tails(V(k.x), c.lambda, k.x - c.lambda));
  }

  struct likelihood {
    template <class V>
    KULLBACK_HD static arguments<V> anchor(const moments& data) {
      return {{V(data.mean)}};
    }
    template <class V>
    KULLBACK_HD static V excess(const moments& data, const arguments<V>& theta) {
      return deviance(V(data.mean), theta[0], data.mean - theta[0] + data.mean_residual);
    }
    template <class V>
    KULLBACK_HD static linear_terms<V> first_terms(const moments& data, V lambda) {
      return {mul_add(V(-data.mean), quick_log(lambda), lambda), 0, 0};
    }
    template <class V>
    KULLBACK_HD static linear_terms<V> second_terms(const moments& data, V /*none*/) {
      const double log_mean = log(data.mean);
      return {data.mean * (log_mean - 1), 0, data.mean * (abs(log_mean) + 1)};
    }
  };

  struct exposure {
    static constexpr int position = 0;
    template <class V>
    KULLBACK_HD static arguments<V> scaled(arguments<V> theta, double by) {
      theta.at[0] *= by;
      return theta;
    }
    template <class V>
    KULLBACK_HD static V shared_term(double k, const candidate<V>&) {
      return -factorial_remainder(V(k));
    }
    template <class V>
    KULLBACK_HD static V own_term(double k, double by, const candidate<V>& c) {
      return -deviance(V(k), c.lambda * by, fma(c.lambda, V(-by), V(k)));
    }
  };

  static constexpr auto optimum = optimum_kind::at_start;
  KULLBACK_HD static values start(const data_part& data) { return {{data.inside.mean}}; }
};

}  // namespace kullback::family
