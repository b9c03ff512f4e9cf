#pragma once

#include "kernels/families/binomial.hpp"
#include "kernels/families/cell_mass.hpp"
#include "kernels/math/beta_binomial_tails.hpp"

namespace kullback::family {

struct beta_binomial {
  static constexpr std::string_view name = "beta_binomial";
  static constexpr std::string_view summary =
      "successes in n trials whose chance is Beta(alpha, beta)";
  static constexpr outcomes support = counts;
  // Some cells are summed term by term, which bounds n.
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
  KULLBACK_HD static log_tails<V> tails(outcome k, const candidate<V>& c) {
    return beta_binomial_tails(V(k.x), c.n, c.alpha, c.beta);
  }
  /// With nearly all the mass at the two ends, both tails would cancel in a cell between them.
  template <class V>
  struct walk {
    mass_walk<beta_binomial, V> by_tails;

    KULLBACK_HD V log_mass(outcome lower, outcome upper, origin from, const candidate<V>& c) {
      const V mass = by_tails.log_mass(lower, upper, from, c);
      const auto cancels = max(c.alpha, c.beta) < 0.02 && upper.x <= c.n && V(lower.x) > 0;
      return any(cancels) ? select(cancels, in_pieces(lower.x, upper.x, c, cancels), mass) : mass;
    }

    /// The masses go nearly as 1 / (k (n - k)), which changes little over each piece.
    template <class Mask>
    KULLBACK_HD_OUTLINED static V in_pieces(double k, double end, candidate<V> c, Mask wanted) {
      const double n = -max_of_lanes(select(wanted, -c.n, V(-infinity)));
      constexpr double summed = quickly_summed<beta_binomial>;
      log_accumulator<V> total;
      while (k < end) {
        const double next = min(k + max(floor(min(k, n - k) / 64), summed), end);
        total.add(next - k <= summed ? short_cell_mass<beta_binomial, V>(k, next, c)
                                     : narrow_mass<beta_binomial, V>(k, next, {}, c, V(-infinity)));
        k = next;
      }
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
