#pragma once

#include "kernels/families/exponential.hpp"
#include "kernels/families/generalized_pareto.hpp"

namespace kullback::family {

/// A generalised Pareto from 0, of shape 1 / shape and scale scale / shape.
struct lomax {
  static constexpr std::string_view name = "lomax";
  static constexpr std::string_view summary =
      "a power law from 0 that exceeds x with chance (1 + x / scale)^-shape";
  static constexpr outcomes support{non_negative};
  static constexpr std::array parameters{parameter{"shape", positive},
                                         parameter{"scale", positive}};
  static constexpr values example{{2, 5}};

  template <class V>
  struct candidate {
    V shape, scale, inverse_scale, offset;
  };
  template <class V>
  KULLBACK_HD static candidate<V> prepare(const arguments<V>& theta, origin) {
    return {theta[0], theta[1], 1 / theta[1], log_quotient(theta[0], theta[1])};
  }

  template <class V>
  KULLBACK_HD static V variate(double x, const candidate<V>& c) {
    return c.shape * quick_log1p(max(x, 0.) * c.inverse_scale);
  }
  template <class V>
  KULLBACK_HD_OUTLINED static V variate_across(V from, V by, candidate<V> c) {
    return c.shape * quick_log1p(by / (c.scale + from));
  }
  template <class V>
  KULLBACK_HD static V log_mass_between(V start, V end, V width) {
    return generalized_pareto::log_mass_between(start, end, width);
  }
  template <class V>
  using walk = variate_walk<lomax, V>;

  template <class V>
  KULLBACK_HD static V log_pdf(outcome at, const candidate<V>& c) {
    return c.offset - (c.shape + 1) * quick_log1p(at.x * c.inverse_scale);
  }
  template <class V>
  KULLBACK_HD static V log_change(step<V> s, const candidate<V>& c, origin) {
    return -(1 + 1 / c.shape) * variate_across(s.from, s.by, c);
  }
  template <class V>
  KULLBACK_HD static V log_survival(outcome at, const candidate<V>& c) {
    return -variate(at.x, c);
  }

  static constexpr auto optimum = optimum_kind::several;
  KULLBACK_HD static values start(const data_part& data) {
    const values general = generalized_pareto::start_from(0, data.inside, 0.1);
    return {{1 / general[2], general[1] / general[2]}};
  }
  struct search : usual_search {
    static constexpr std::string_view collapse =
        "the likelihood has no maximum: it grows without bound as the model closes on the "
        "observations at 0. Fix its scale, or bin the data";
    KULLBACK_HD static bool admits(values theta, parameter_set fixed, observed sample) {
      return sample.empty() || fixed.has(1) || sample.points[0].at.x > 0 ||
             sample.within(0, 1e6 * theta[1]) > 1;
    }
  };

  struct limit {
    using family = exponential;
    static constexpr std::string_view meaning =
        "shape, scale -> inf: the tail is no heavier than an exponential's, so the best fit is an "
        "exponential";
    static constexpr std::array parameters{tends_to(infinity), tends_to(infinity)};
  };
};

}  // namespace kullback::family
