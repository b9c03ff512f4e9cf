#pragma once

#include "kernels/families/family.hpp"

namespace kullback::family {

struct exponential {
  static constexpr std::string_view name = "exponential";
  static constexpr std::string_view summary = "waiting times between events at a constant rate";
  static constexpr outcomes support{non_negative};
  static constexpr std::array parameters{parameter{"rate", positive}};
  static constexpr values example{{0.4}};

  template <class V>
  struct candidate {
    V rate, log_rate;
  };
  template <class V>
  KULLBACK_HD static candidate<V> prepare(const arguments<V>& theta, origin) {
    return {theta[0], quick_log(theta[0])};
  }

  template <class V>
  KULLBACK_HD static V log_pdf(outcome at, const candidate<V>& c) {
    return c.log_rate - c.rate * at.x;
  }
  template <class V>
  KULLBACK_HD static V log_change(step<V> s, const candidate<V>& c, origin) {
    return -c.rate * s.by;
  }
  template <class V>
  KULLBACK_HD static V log_survival(outcome at, const candidate<V>& c) {
    return -c.rate * at.x;
  }

  struct likelihood {
    template <class V>
    KULLBACK_HD static V cross_entropy(const moments& data, const arguments<V>& theta) {
      return -log_pdf({data.mean, 0}, prepare(theta, data.origin));
    }
  };

  static constexpr auto optimum = optimum_kind::at_start;
  KULLBACK_HD static values start(const data_part& data) { return {{1 / data.inside.mean}}; }
};

}  // namespace kullback::family
