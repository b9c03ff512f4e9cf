#pragma once

#include "kernels/families/normal.hpp"
#include "kernels/math/beta_tails.hpp"

namespace kullback::family {

struct student_t {
  static constexpr std::string_view name = "student_t";
  static constexpr std::string_view summary =
      "a bell whose tails fall as a power, from cauchy at df = 1 towards normal";
  static constexpr outcomes support{real};
  static constexpr std::array parameters{parameter{"df", positive},
                                         parameter{"location", real, role::location},
                                         parameter{"scale", positive}};
  static constexpr values example{{3, 2, 1.5}};

  /// `log_peak` is that of the density with a scale of 1.
  template <class V>
  struct candidate {
    V df, location, inverse_scale, inverse_root_df, log_peak, log_scale;
  };
  template <class V>
  KULLBACK_HD static candidate<V> prepare(const arguments<V>& theta, origin) {
    // The ratio of gamma functions, less the parts that cancel. It is the normal's beyond 1e16.
    const V df = min(theta[0], V(1e16)), half = 0.5 * df;
    const V growth = select(df < 1, log1p(df) - log(df), log1p(1 / df));
    const V log_peak = factorial_remainder(half + 0.5) - factorial_remainder(half) +
                       (half - 0.5) * growth - (0.5 + log_root_two_pi);
    return {theta[0], theta[1], 1 / theta[2], 1 / sqrt(theta[0]), log_peak, quick_log(theta[2])};
  }

  /// At the distance z from the centre, with a scale of 1.
  template <class V>
  KULLBACK_HD static V standard_log_pdf(V z, const candidate<V>& c) {
    const V u = z * c.inverse_root_df, square = u * u, sum = 1 + square;
    V fall = quick_log(sum);
    // Many degrees of freedom multiply the logarithm, which then needs its relative accuracy.
    if (const auto many = c.df > 32; any(many)) fall = select(many, log1p(square), fall);
    if (const auto far = u > 1e100; any(far)) fall = select(far, 2 * log(z) - log(c.df), fall);
    return mul_add(-0.5 * (c.df + 1), fall, c.log_peak);
  }
  template <class V>
  KULLBACK_HD static V log_pdf(outcome at, const candidate<V>& c) {
    return standard_log_pdf(abs(at.x - c.location) * c.inverse_scale, c) - c.log_scale;
  }
  /// Whether a far tail can be integrated as one that is nearly exponential.
  template <class V>
  KULLBACK_HD static auto falls_steeply(const candidate<V>& c) {
    return c.df > 7;
  }
  template <class V>
  KULLBACK_HD static V log_change(step<V> s, const candidate<V>& c, origin) {
    const V distance = s.from - c.location, share = s.by / distance;
    const V u = distance * c.inverse_scale * c.inverse_root_df;
    return -0.5 * (c.df + 1) * log1p(share * (2 + share) / (1 + 1 / (u * u)));
  }
  /// The tails of |T| at z. The upper is the beta(df / 2, 1 / 2) probability of less than
  /// df / (df + z^2); before that would underflow, it has become a pure power.
  template <class V>
  KULLBACK_HD_OUTLINED static log_tails<V> distance_tails(V distance, candidate<V> c) {
    const V z = min(distance, 1e100 / c.inverse_root_df);
    const V u = z * c.inverse_root_df, x = 1 / mul_add(u, u, V(1)), y = u * u * x;
    const trials<V> t{0.5 * c.df, V(0.5), x, y, 0.5 * (c.df * y - x)};
    const log_tails<V> found = swapped(beta_tails(t, standard_log_pdf(z, c) + quick_log(z)));
    const auto beyond = distance > z;
    if (!any(beyond)) return found;
    const V above = found.above - c.df * log_quotient(distance, z);
    return {select(beyond, log_complement(above), found.below), select(beyond, above, found.above)};
  }
  template <class V>
  KULLBACK_HD static log_tails<V> tails(outcome at, const candidate<V>& c) {
    const V z = (at.x - c.location) * c.inverse_scale;
    const V far = distance_tails(abs(z), c).above - ln2;
    return swapped_where<V>(z > 0, {far, log_complement(far)});
  }
  /// As df falls both tails tend to a half, and only masses from the centre keep their digits.
  template <class V>
  KULLBACK_HD static V central_mass(outcome lower, outcome upper, const candidate<V>& c) {
    const V from = lower.x - c.location, to = upper.x - c.location;
    const V near = distance_tails(min(abs(from), abs(to)) * c.inverse_scale, c).below;
    const V far = distance_tails(max(abs(from), abs(to)) * c.inverse_scale, c).below;
    return select(from < 0 && to > 0, log_add(near, far), far + log_complement(near - far)) - ln2;
  }

  static constexpr auto optimum = optimum_kind::several;
  KULLBACK_HD static values start(const data_part& data) {
    const moments& m = data.inside;
    return {{3, m.median, m.half_quartile_range > 0 ? 1.3 * m.half_quartile_range : m.deviation}};
  }
  struct search : usual_search {
    static constexpr std::string_view collapse =
        "the likelihood has no maximum: it grows without bound as the model closes on one observed "
        "value. Fix its shape or scale, or bin the data";
    KULLBACK_HD static bool admits(values theta, parameter_set fixed, observed sample) {
      return sample.empty() || fixed.has(0) || fixed.has(2) ||
             sample.within(theta[1], 20 * theta[2]) > 1;
    }
  };

  struct limit {
    using family = normal;
    static constexpr std::string_view meaning =
        "df -> inf: the tails are no heavier than a normal's, so the best fit is a normal";
    static constexpr std::array parameters{tends_to(infinity), becomes(0), becomes(1)};
  };
};

}  // namespace kullback::family
