#pragma once

#include "kernels/families/gumbel.hpp"

namespace kullback::family {

struct gev {
  static constexpr std::string_view name = "gev";
  static constexpr std::string_view summary =
      "maxima: a heavy tail for shape > 0, gumbel at 0, an upper end below";
  static constexpr outcomes support{real};
  static constexpr std::array parameters{parameter{"location", real, role::location},
                                         parameter{"scale", positive},
                                         parameter{"shape", real, role::tail_index}};
  static constexpr values example{{6, 1.5, 0.2}};

  template <class V>
  struct candidate {
    reduced_variate<V> t;
    V offset;
  };
  template <class V>
  KULLBACK_HD static candidate<V> prepare(const arguments<V>& theta, origin) {
    return {reduced_variate<V>::of(theta[0], theta[1], theta[2]), -quick_log(theta[1])};
  }
  KULLBACK_HD static range ends(const values& theta) {
    return reach_of_variate(theta[0], theta[1], theta[2]);
  }

  template <class V>
  KULLBACK_HD static V variate(double x, const candidate<V>& c) {
    return c.t.at(V(x));
  }
  template <class V>
  KULLBACK_HD static V variate_across(V from, V by, const candidate<V>& c) {
    return reduced_variate<V>::across(c.t, from, by);
  }
  template <class V>
  KULLBACK_HD static V log_mass_between(V start, V end, V width) {
    return gumbel::log_mass_between(start, end, width);
  }
  template <class V>
  using walk = variate_walk<gev, V>;

  template <class V>
  KULLBACK_HD static V log_pdf(outcome at, const candidate<V>& c) {
    const V t = variate(at.x, c);
    return select(abs(t) < infinity, c.offset - (1 + c.t.shape) * t - exp(-t), V(-infinity));
  }
  template <class V>
  KULLBACK_HD static V log_change(step<V> s, const candidate<V>& c, origin) {
    const V by = variate_across(s.from, s.by, c);
    return select(abs(by) < infinity,
                  gumbel::standard_log_change(c.t.at(s.from), by) - c.t.shape * by, V(-infinity));
  }
  template <class V>
  KULLBACK_HD static V survival(outcome at, const candidate<V>& c) {
    return gumbel::standard_survival(variate(at.x, c));
  }

  static constexpr auto optimum = optimum_kind::single;
  /// The shape follows from how far the data reaches on each side of its median, and the scale from
  /// its quartiles, unless it must be wider to hold all the data.
  KULLBACK_HD static values start(const data_part& data) {
    const moments& m = data.inside;
    const double below = m.median - m.least, above = m.greatest - m.median;
    const double shape =
        below > 0 && above > 0 ? min(max(0.18 * (log(above / below) - 1), -0.4), 3.) : 0;
    constexpr double at_median = 0.3665, to_lower_quartile = -0.6931, to_upper_quartile = 0.8794;
    const auto distance = [&](double t) { return 1 / scale_reaching(1, t, shape); };
    const double scale =
        max(2 * m.half_quartile_range / (distance(to_upper_quartile) - distance(to_lower_quartile)),
            max(scale_reaching(-below, -3, shape), scale_reaching(above, 10, shape)));
    return {{m.median + scale * distance(-at_median), scale * exp(-shape * at_median), shape}};
  }
  /// The spike on the least observation outweighs all the others once the shape nears their number.
  struct search : search_with_moving_end {
    KULLBACK_HD static bool admits(values theta, parameter_set fixed, observed sample) {
      const bool runs_away = fixed.empty() && theta[2] > max(0.5 * double(sample.size), 2.);
      return search_with_moving_end::admits(theta, fixed, sample) && (sample.empty() || !runs_away);
    }
  };
};

}  // namespace kullback::family
