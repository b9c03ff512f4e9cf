#pragma once

#include "kernels/families/family.hpp"

namespace kullback::family {

struct cauchy {
  static constexpr std::string_view name = "cauchy";
  static constexpr std::string_view summary = "a bell with tails so heavy that it has no mean";
  static constexpr outcomes support{real};
  static constexpr std::array parameters{parameter{"location", real, role::location},
                                         parameter{"scale", positive}};
  static constexpr values example{{2, 0.5}};

  template <class V>
  struct candidate {
    V location, inverse_scale, offset;
  };
  template <class V>
  KULLBACK_HD static candidate<V> prepare(const arguments<V>& theta, origin) {
    return {theta[0], 1 / theta[1], -quick_log(theta[1] * std::numbers::pi)};
  }

  template <class V>
  KULLBACK_HD static V log_pdf(outcome at, const candidate<V>& c) {
    const V z = abs(at.x - c.location) * c.inverse_scale;
    V fall = quick_log(mul_add(z, z, V(1)));
    if (any(z > 1e100)) fall = select(z > 1e100, 2 * log(z), fall);
    return c.offset - fall;
  }
  template <class V>
  KULLBACK_HD static log_tails<V> tails(outcome at, const candidate<V>& c) {
    const V z = (at.x - c.location) * c.inverse_scale;
    const V far = atan(1 / abs(z)) * std::numbers::inv_pi;
    return swapped_where<V>(z > 0, {quick_log(far), quick_log(1 - far)});
  }
  template <class V>
  KULLBACK_HD static V survival(outcome at, const candidate<V>& c) {
    return 0.5 - atan((at.x - c.location) * c.inverse_scale) * std::numbers::inv_pi;
  }

  // With both parameters free the likelihood has one maximum (Copas 1975).
  static constexpr auto optimum = optimum_kind::single;
  KULLBACK_HD static values start(const data_part& data) {
    const moments& m = data.inside;
    return {{m.median, m.half_quartile_range > 0 ? m.half_quartile_range : m.deviation}};
  }
};

}  // namespace kullback::family
