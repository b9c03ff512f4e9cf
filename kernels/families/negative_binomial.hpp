#pragma once

#include "kernels/families/poisson.hpp"

namespace kullback::family {

struct negative_binomial {
  static constexpr std::string_view name = "negative_binomial";
  static constexpr std::string_view summary = "failures before the r-th success, of chance p";
  static constexpr outcomes support = counts;
  static constexpr std::array parameters{parameter{"r", positive}, parameter{"p", positive_unit}};
  static constexpr values example{{2.5, 0.3}};

  struct alternative {
    static constexpr int position = 1;
    static constexpr family::parameter parameter{"mean", non_negative};
    KULLBACK_HD static values to_usual(values theta) {
      return {{theta[0], theta[0] / (theta[0] + theta[1])}};
    }
    template <class V>
    KULLBACK_HD static V of(const arguments<V>& theta) {
      return theta.alternative ? theta[1] : theta[0] * (1 - theta[1]) / theta[1];
    }
  };

  /// `balance` is r (1 - p) = mean * p in two parts, so that its gap from k p keeps its digits.
  template <class V>
  struct candidate {
    V r, p, failure, balance, balance_residual, remainder_of_r;
  };
  template <class V>
  KULLBACK_HD static candidate<V> prepare(const arguments<V>& theta, origin) {
    const V r = theta[0], remainder = factorial_remainder(r);
    if (theta.alternative) {
      const V mean = theta[1], p = r / (r + mean), balance = mean * p;
      return {r, p, mean / (r + mean), balance, fma(mean, p, -balance), remainder};
    }
    const V p = theta[1], failure = 1 - p, balance = r * failure;
    return {r, p, failure, balance, fma(r, failure, -balance) + r * (1 - failure - p), remainder};
  }

  template <class V>
  KULLBACK_HD static trials<V> split(double failures, const candidate<V>& c) {
    return {c.r, V(failures), c.p, c.failure,
            fma(V(-failures), c.p, c.balance) + c.balance_residual};
  }
  template <class V>
  KULLBACK_HD static V log_pdf(outcome k, const candidate<V>& c) {
    return log_binomial_term(split(k.x, c), c.remainder_of_r) + log_quotient(c.r, c.r + k.x);
  }
  template <class V>
  KULLBACK_HD static V log_change(step<V> s, const candidate<V>& c, origin) {
    return s.by * select(c.p < 0.5, log1p(-c.p), log(c.failure)) +
           log_gamma_change(c.r + s.from, s.by) - log_gamma_change(s.from + 1, s.by);
  }
  struct recurrence {
    template <class V>
    KULLBACK_HD static V ratio(double k, const candidate<V>& c) {
      return mul_add(V(k), c.failure, c.balance);
    }
    template <class V>
    KULLBACK_HD static V shift(const candidate<V>& c) {
      return c.r;
    }
    template <class V>
    KULLBACK_HD static V factor(const candidate<V>& c) {
      return c.failure;
    }
  };
  template <class V>
  KULLBACK_HD static log_tails<V> tails(outcome k, const candidate<V>& c) {
    return beta_tails(split(k.x, c));
  }

  struct likelihood {
    template <class V>
    KULLBACK_HD static arguments<V> anchor(const moments& data, V r) {
      return {{r, V(data.mean)}, true};
    }
    template <class V>
    KULLBACK_HD static V excess(const moments& data, const arguments<V>& theta) {
      trials<V> t = split(data.mean, prepare(theta, data.origin));
      t.gap -= data.mean_residual * t.x;
      return deviance(t);
    }
    template <class V>
    KULLBACK_HD static linear_terms<V> first_terms(const moments& data, V r) {
      const V peak = log_peak_of_trials(r, V(data.mean));
      return {peak, r, -peak};
    }
    template <class V>
    KULLBACK_HD static linear_terms<V> second_terms(const moments& data, V p) {
      return {-data.mean * log1p(-p), -log(p), 0};
    }
    struct alternative_terms {
      template <class V>
      KULLBACK_HD static linear_terms<V> first_terms(const moments& data, V r) {
        const V total = r + data.mean, log_total = quick_log(total);
        return {-total * log_total, r, total * (abs(log_total) + 1)};
      }
      template <class V>
      KULLBACK_HD static linear_terms<V> second_terms(const moments& data, V mean) {
        const V term = data.mean * log_quotient(V(data.mean), mean);
        return {term, mean, abs(term)};
      }
      template <class V>
      KULLBACK_HD static V coupled(const moments& data, V r, V mean) {
        return (r + data.mean) * quick_log(r + mean);
      }
    };
  };

  struct exposure {
    static constexpr int position = 1;
    template <class V>
    KULLBACK_HD static arguments<V> scaled(const arguments<V>& theta, double by) {
      return {{theta[0], alternative::of(theta) * by}, true};
    }
    /// The log-mass at k of the model whose mean is k.
    template <class V>
    KULLBACK_HD static V shared_term(double k, const candidate<V>& c) {
      if (k == 0) return 0;
      return factorial_remainder(c.r + k) - c.remainder_of_r - factorial_remainder(V(k)) +
             log_quotient(c.r, c.r + k);
    }
    /// An exposure multiplies the odds of a failure.
    template <class V>
    KULLBACK_HD static V own_term(double k, double by, const candidate<V>& c) {
      const V failure = c.failure * by, share = 1 / (c.p + failure);
      const V gap = fma(c.balance, V(by), -k * c.p);
      return -deviance(trials<V>{c.r, V(k), c.p * share, failure * share, gap * share});
    }
  };

  static constexpr auto optimum = optimum_kind::single;
  KULLBACK_HD static values start(const data_part& data) {
    const double mean = max(data.inside.mean, 1e-3);
    const double extra_variance = data.inside.deviation * data.inside.deviation - mean;
    return {{mean * mean / max(extra_variance, mean / 100), mean}, true};
  }

  struct limit {
    using family = poisson;
    static constexpr std::string_view meaning =
        "r -> inf: the data is not overdispersed, so the best fit is a Poisson";
    static constexpr std::array parameters{tends_to(infinity), tends_to(1), becomes(0)};
  };
};

}  // namespace kullback::family
