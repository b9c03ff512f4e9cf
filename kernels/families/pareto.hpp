#pragma once

#include "kernels/families/family.hpp"

namespace kullback::family {

struct pareto {
  static constexpr std::string_view name = "pareto";
  static constexpr std::string_view summary =
      "a power law that exceeds x with chance (minimum / x)^shape";
  static constexpr outcomes support{positive};
  static constexpr std::array parameters{parameter{"minimum", positive},
                                         parameter{"shape", positive}};
  static constexpr values example{{2, 2.5}};

  template <class V>
  struct candidate {
    V minimum, shape, log_minimum, offset;
  };
  template <class V>
  KULLBACK_HD static candidate<V> prepare(const arguments<V>& theta, origin from) {
    return {theta[0], theta[1], log_quotient(theta[0], V(from.x)),
            quick_log(theta[1]) - from.log_x};
  }
  KULLBACK_HD static range ends(const values& theta) { return {theta[0], infinity}; }

  template <class V>
  KULLBACK_HD static V log_pdf(outcome at, const candidate<V>& c) {
    return select(at.x < c.minimum, V(-infinity),
                  c.offset - at.log_x - c.shape * (at.log_x - c.log_minimum));
  }
  template <class V>
  KULLBACK_HD static V log_change(step<V> s, const candidate<V>& c, origin) {
    return -(c.shape + 1) * s.log_growth;
  }
  template <class V>
  KULLBACK_HD static V log_survival(outcome at, const candidate<V>& c) {
    return -c.shape * max(log_quotient(V(at.x), c.minimum), V(0));
  }

  struct likelihood {
    template <class V>
    KULLBACK_HD static V cross_entropy(const moments& data, const arguments<V>& theta) {
      return -log_pdf({data.least, data.log_mean}, prepare(theta, data.origin));
    }
  };

  static constexpr auto optimum = optimum_kind::at_start;
  KULLBACK_HD static values start(const data_part& data) {
    const moments& m = data.inside;
    return {{m.least, 1 / (m.log_mean - m.origin.place(m.least).log_x)}};
  }
  struct search : usual_search {
    static constexpr int kinked = 0;
    /// The likelihood rises with the minimum until that meets an observation.
    KULLBACK_HD static double kink_of(const moments& data, observed) { return data.least; }
    /// q log q falls steeply from q = 0, so a further minimum lies just below each edge.
    KULLBACK_HD static double beside_kink(double edge) { return 0.999 * edge; }
  };
};

}  // namespace kullback::family
