#pragma once

#include "kernels/families/family.hpp"

namespace kullback::family {

struct logistic {
  static constexpr std::string_view name = "logistic";
  static constexpr std::string_view summary =
      "a bell with exponential tails, whose CDF is the logistic curve";
  static constexpr outcomes support{real};
  static constexpr std::array parameters{parameter{"location", real, role::location},
                                         parameter{"scale", positive}};
  static constexpr values example{{5, 1.5}};

  template <class V>
  struct candidate {
    V location, inverse_scale, offset;
  };
  template <class V>
  KULLBACK_HD static candidate<V> prepare(const arguments<V>& theta, origin) {
    return {theta[0], 1 / theta[1], -quick_log(theta[1])};
  }

  template <class V>
  KULLBACK_HD static V log_pdf(outcome at, const candidate<V>& c) {
    const V distance = abs(at.x - c.location) * c.inverse_scale;
    return c.offset - distance - 2 * log_add(V(0), -distance);
  }
  template <class V>
  KULLBACK_HD static V log_change(step<V> s, const candidate<V>& c, origin) {
    return -abs(s.by) * c.inverse_scale;
  }
  template <class V>
  KULLBACK_HD static log_tails<V> tails(outcome at, const candidate<V>& c) {
    const V z = (at.x - c.location) * c.inverse_scale;
    const V near = -log_add(V(0), -abs(z));
    return swapped_where<V>(z > 0, {near - abs(z), near});
  }
  template <class V>
  KULLBACK_HD static V survival(outcome at, const candidate<V>& c) {
    const V z = (at.x - c.location) * c.inverse_scale;
    return quick_inverse(1 + from_log(min(z, V(-negligible_log))).value);
  }

  static constexpr auto optimum = optimum_kind::single;
  static constexpr double scale_per_deviation = std::numbers::sqrt3 / std::numbers::pi;
  KULLBACK_HD static values start(const data_part& data) {
    return {{data.inside.median, data.inside.deviation * scale_per_deviation}};
  }
};

}  // namespace kullback::family
