#pragma once

#include "kernels/families/binomial.hpp"
#include "kernels/families/cell_mass.hpp"

namespace kullback::family {

struct beta_binomial {
  static constexpr std::string_view name = "beta_binomial";
  static constexpr std::string_view summary =
      "successes in n trials whose chance is Beta(alpha, beta)";
  static constexpr outcomes support = counts;
  // Its tails have no closed form and are summed, which bounds n.
  static constexpr std::array parameters{parameter{"n", {0, 1e7, true, true}, role::trials},
                                         parameter{"alpha", positive}, parameter{"beta", positive}};
  static constexpr values example{{40, 2, 5}};

  template <class V>
  struct candidate {
    V n, alpha, beta;
  };
  template <class V>
  KULLBACK_HD static candidate<V> prepare(const arguments<V>& theta, origin) {
    return {theta[0], theta[1], theta[2]};
  }

  /// By Bayes' rule the mass is likelihood * prior / posterior at any chance; the posterior's mean
  /// keeps all three moderate.
  template <class V>
  KULLBACK_HD static V log_pdf(outcome k, const candidate<V>& c) {
    const V failures = max(c.n - k.x, V(0));
    const V a = c.alpha + k.x, b = c.beta + failures;
    const V x = a / (a + b), y = b / (a + b);
    const V gap = (k.x * c.beta - failures * c.alpha) / (a + b);
    const V mass = log_binomial_term<V>({V(k.x), failures, x, y, gap}) +
                   log_beta_term<V>({c.alpha, c.beta, x, y, -gap}) -
                   log_beta_term<V>({a, b, x, y, V(0)});
    return select(k.x > c.n, V(-infinity), mass);
  }
  template <class V>
  KULLBACK_HD static V log_change(step<V> s, const candidate<V>& c, origin) {
    const V left = c.n - s.from;
    return (log_gamma_change(c.alpha + s.from, s.by) - log_gamma_change(s.from + 1, s.by)) +
           (log_gamma_change(c.beta + left, -s.by) - log_gamma_change(left + 1, -s.by));
  }
  struct recurrence {
    template <class V>
    KULLBACK_HD static V ratio(double k, const candidate<V>& c) {
      const V left = c.n - k;
      return select(left < 1, V(0), left * (c.alpha + k) / (c.beta + (left - 1)));
    }
  };
  template <class V>
  struct walk {
    KULLBACK_HD V log_mass(outcome lower, outcome upper, origin, const candidate<V>& c) {
      constexpr double stride = quickly_summed<beta_binomial>;
      const double end = min(upper.x, max_of_lanes(c.n) + 1);
      log_accumulator<V> total;
      for (double k = max(lower.x, 0.); k < end; k += stride)
        total.add(short_cell_mass<beta_binomial, V>(k, min(k + stride, end), c));
      return total.log_total();
    }
  };

  static constexpr auto optimum = optimum_kind::single;
  KULLBACK_HD static values start(const data_part& data) {
    const double n = data.given;
    const double p = min(max(data.inside.mean / n, 1e-3 / n), 1 - 1e-3 / n);
    const double dispersion = data.inside.deviation * data.inside.deviation / (n * p * (1 - p));
    const double size = max(max(n - 1, 1.) / max(dispersion - 1, 0.01) - 1, 0.1);
    return {{n, size * p, size * (1 - p)}};
  }

  struct limit {
    using family = binomial;
    static constexpr std::string_view meaning =
        "alpha, beta -> inf: the data is not overdispersed, so the best fit is a binomial";
    static constexpr std::array parameters{becomes(0), tends_to(infinity), tends_to(infinity)};
  };
};

}  // namespace kullback::family
