#pragma once

#include "kernels/families/family.hpp"
#include "kernels/math/beta_tails.hpp"

namespace kullback::family {

struct binomial {
  static constexpr std::string_view name = "binomial";
  static constexpr std::string_view summary = "successes in n trials of chance p";
  static constexpr outcomes support = counts;
  static constexpr std::array parameters{parameter{"n", non_negative, role::trials},
                                         parameter{"p", unit}};
  static constexpr values example{{40, 0.3}};

  template <class V>
  struct candidate {
    V n, p, odds;
  };
  template <class V>
  KULLBACK_HD static candidate<V> prepare(const arguments<V>& theta, origin) {
    return {theta[0], theta[1], theta[1] / (1 - theta[1])};
  }

  template <class V>
  KULLBACK_HD static trials<V> split(V successes, V n, V p) {
    return {successes, max(n - successes, V(0)), p, 1 - p, fma(-n, p, successes)};
  }
  template <class V>
  KULLBACK_HD static V log_pdf(outcome k, const candidate<V>& c) {
    return select(k.x > c.n, V(-infinity), log_binomial_term(split(V(k.x), c.n, c.p)));
  }
  template <class V>
  KULLBACK_HD static V log_change(step<V> s, const candidate<V>& c, origin) {
    return s.by * log(c.odds) - log_gamma_change(s.from + 1, s.by) -
           log_gamma_change(c.n - s.from + 1, -s.by);
  }
  struct recurrence {
    template <class V>
    KULLBACK_HD static V ratio(double k, const candidate<V>& c) {
      return max(c.n - k, V(0)) * c.odds;
    }
  };
  template <class V>
  KULLBACK_HD static log_tails<V> tails(outcome k, const candidate<V>& c) {
    const trials<V> t = split(V(k.x), c.n + 1, c.p);
    const auto beyond = k.x > c.n;
    const log_tails<V> of_chance = beta_tails(t, select(beyond, V(-infinity), log_beta_term(t)));
    return {select(beyond, V(0), of_chance.above), select(beyond, V(-infinity), of_chance.below)};
  }

  struct likelihood {
    template <class V>
    KULLBACK_HD static arguments<V> anchor(const moments& data, V n) {
      // Rounding must not make p certain while some trial failed.
      return {{n, select(data.least >= n, V(1), min(data.mean / max(n, V(1)), V(1 - 0x1p-53)))}};
    }
    template <class V>
    KULLBACK_HD static V excess(const moments& data, const arguments<V>& theta) {
      trials<V> t = split(V(data.mean), theta[0], theta[1]);
      t.b = max(t.b - data.mean_residual, V(0));
      t.gap += data.mean_residual;
      return deviance(t);
    }
    template <class V>
    KULLBACK_HD static linear_terms<V> first_terms(const moments& data, V n) {
      const V failures = max(n - data.mean - data.mean_residual, V(0));
      const V peak = log_peak_of_trials(failures, V(data.mean));
      return {peak, failures, -peak};
    }
    template <class V>
    KULLBACK_HD static linear_terms<V> second_terms(const moments& data, V p) {
      return {-data.mean * log(p), -log1p(-p), 0};
    }
  };

  static constexpr auto optimum = optimum_kind::at_start;
  KULLBACK_HD static values start(const data_part& data) {
    return {{data.given, data.inside.mean / data.given}};
  }
};

}  // namespace kullback::family
