#pragma once

#include "kernels/families/family.hpp"

namespace kullback::family {

struct geometric {
  static constexpr std::string_view name = "geometric";
  static constexpr std::string_view summary = "failures before the first success, of chance p";
  static constexpr outcomes support = counts;
  static constexpr std::array parameters{parameter{"p", positive_unit}};
  static constexpr values example{{0.2}};

  template <class V>
  struct candidate {
    V log_success, log_failure;
  };
  template <class V>
  KULLBACK_HD static candidate<V> prepare(const arguments<V>& theta, origin) {
    return {log(theta[0]), log1p(-theta[0])};
  }

  template <class V>
  KULLBACK_HD static V log_pdf(outcome k, const candidate<V>& c) {
    return c.log_success + times_log(V(k.x), c.log_failure);
  }
  template <class V>
  KULLBACK_HD static V log_change(step<V> s, const candidate<V>& c, origin) {
    return s.by * c.log_failure;
  }
  template <class V>
  KULLBACK_HD static V log_survival(outcome k, const candidate<V>& c) {
    return k.x * c.log_failure;
  }
  /// Having no memory, it needs no difference of tails, however narrow the cell.
  template <class V>
  struct walk {
    KULLBACK_HD V log_mass(outcome lower, outcome upper, origin, const candidate<V>& c) {
      const double first = max(lower.x, 0.);
      if (upper.x <= first) return -infinity;
      return times_log(V(first), c.log_failure) + log_complement((upper.x - first) * c.log_failure);
    }
  };

  struct likelihood {
    template <class V>
    KULLBACK_HD static V cross_entropy(const moments& data, const arguments<V>& theta) {
      return -log_pdf({data.mean, 0}, prepare(theta, data.origin));
    }
  };

  static constexpr auto optimum = optimum_kind::at_start;
  KULLBACK_HD static values start(const data_part& data) { return {{1 / (1 + data.inside.mean)}}; }
};

}  // namespace kullback::family
