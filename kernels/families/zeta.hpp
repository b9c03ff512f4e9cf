#pragma once

#include "kernels/families/family.hpp"
#include "kernels/math/power_sum.hpp"

namespace kullback::family {

struct zeta {
  static constexpr std::string_view name = "zeta";
  static constexpr std::string_view summary =
      "a power law of counts: mass in proportion to k^-alpha, from `minimum` up";
  static constexpr outcomes support = counts_from_one;
  static constexpr std::array parameters{
      parameter{"alpha", {1, infinity}},
      parameter{"minimum", {1, 1e15, true, true}, role::first_count}};
  static constexpr values example{{2.5, 1}};

  /// `log_total` is that of the masses as multiples of the first.
  template <class V>
  struct candidate {
    V alpha, minimum, log_total;
  };
  template <class V>
  KULLBACK_HD static candidate<V> prepare(const arguments<V>& theta, origin) {
    return {theta[0], theta[1], log_power_sum(theta[0], theta[1], V(infinity))};
  }
  KULLBACK_HD static range ends(const values& theta) { return {theta[1], infinity}; }

  template <class V>
  KULLBACK_HD static V log_mass_at(V k, const candidate<V>& c) {
    return -c.alpha * log_quotient(k, c.minimum) - c.log_total;
  }
  template <class V>
  KULLBACK_HD static V log_pdf(outcome k, const candidate<V>& c) {
    return select(k.x < c.minimum, V(-infinity), log_mass_at(V(k.x), c));
  }
  /// A cell is summed as it stands, since near alpha = 1 every upper tail is almost 1.
  template <class V>
  struct walk {
    KULLBACK_HD V log_mass(outcome lower, outcome upper, origin, const candidate<V>& c) {
      if (!(upper.x > lower.x)) return -infinity;
      const V first = max(V(lower.x), c.minimum);
      return log_mass_at(first, c) + log_power_sum(c.alpha, first, upper.x - first);
    }
  };

  struct likelihood {
    template <class V>
    KULLBACK_HD static V cross_entropy(const moments& data, const arguments<V>& theta) {
      const candidate<V> c = prepare(theta, data.origin);
      const double beyond_least =
          log_quotient(data.mean, data.least) - data.log_gap + data.mean_residual / data.mean;
      return c.alpha * beyond_least - log_pdf({data.least, 0}, c);
    }
  };

  static constexpr auto optimum = optimum_kind::single;
  /// The estimate for a continuous power law from half a count lower (Clauset and others, 2009).
  KULLBACK_HD static values start(const data_part& data) {
    return {{1 + 1 / max(data.inside.log_mean - log(data.given - 0.5), 1e-12), data.given}};
  }
};

}  // namespace kullback::family
