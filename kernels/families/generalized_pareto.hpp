#pragma once

#include "kernels/families/reduced_variate.hpp"

namespace kullback::family {

struct generalized_pareto {
  static constexpr std::string_view name = "generalized_pareto";
  static constexpr std::string_view summary =
      "peaks over a threshold: a heavy tail for shape > 0, an upper end below";
  static constexpr outcomes support{real};
  static constexpr std::array parameters{parameter{"threshold", real, role::threshold},
                                         parameter{"scale", positive},
                                         parameter{"shape", real, role::tail_index}};
  static constexpr values example{{1, 2, 0.25}};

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
    return {theta[0], reach_of_variate(theta[0], theta[1], theta[2]).upper};
  }

  /// It is a standard exponential variable.
  template <class V>
  KULLBACK_HD static V variate(double x, const candidate<V>& c) {
    return c.t.at(max(V(x), c.t.location));
  }
  template <class V>
  KULLBACK_HD static V variate_across(V from, V by, const candidate<V>& c) {
    return reduced_variate<V>::across(c.t, from, by);
  }
  template <class V>
  KULLBACK_HD static V log_mass_between(V start, V, V width) {
    return log_complement(-width) - start;
  }
  template <class V>
  using walk = variate_walk<generalized_pareto, V>;

  template <class V>
  KULLBACK_HD static V log_pdf(outcome at, const candidate<V>& c) {
    const V t = variate(at.x, c);
    return select(t < infinity && !(at.x < c.t.location), c.offset - (1 + c.t.shape) * t,
                  V(-infinity));
  }
  template <class V>
  KULLBACK_HD static V log_change(step<V> s, const candidate<V>& c, origin) {
    const V by = variate_across(s.from, s.by, c);
    return select(abs(by) < infinity, -(1 + c.t.shape) * by, V(-infinity));
  }
  template <class V>
  KULLBACK_HD static V log_survival(outcome at, const candidate<V>& c) {
    return -variate(at.x, c);
  }

  static constexpr auto optimum = optimum_kind::single;
  /// The shape follows from how far the data reaches beyond its median, and the scale from that
  /// median, unless it must be wider to hold all the data.
  KULLBACK_HD static values start_from(double threshold, const moments& m, double least_shape) {
    const double median = abs((m.median > threshold ? m.median : m.mean) - threshold);
    const double greatest = max(m.greatest - threshold, median);
    const double shape =
        median > 0 ? min(max(0.25 * (log(greatest / median) - 2), least_shape), 5.) : 1;
    return {{threshold,
             max(scale_reaching(median, ln2, shape), scale_reaching(greatest, 10, shape)), shape}};
  }
  KULLBACK_HD static values start(const data_part& data) {
    return start_from(data.given, data.inside, -0.4);
  }
  using search = search_with_moving_end;
};

}  // namespace kullback::family
