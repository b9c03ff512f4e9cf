#pragma once

#include "kernels/measures/defaults.hpp"

namespace kullback::measure {

/// KL(p || q) + KL(q || p) = sum (p - q) log(p / q).
struct jeffreys : defaults {
  static constexpr std::string_view name = "jeffreys";
  static constexpr std::string_view summary =
      "kl + reverse_kl, the population stability index (psi)";
  static constexpr bool symmetric = true;
  static constexpr std::string_view alias = "psi";
  static constexpr bool takes_log_of_q = true;
  static constexpr bool takes_log_of_p = true;

  template <class V>
  KULLBACK_HD V term(V p, V q) const {
    using namespace math;
    const V finite = (p - q) * log_ratio(floored(p), floored(q));
    return select(min(p, q) == V(0) && p != q, V(infinity), finite);
  }

  static constexpr int centred_features = 2;
  static constexpr bool centred_exactly = true;
  template <side Side, class V>
  KULLBACK_HD centred_bin<V, 2> centred(V stored, const centre_bin<V>& c) const {
    const V gap = mass_of(stored) - c.mass;
    const V log = log_over_centre(stored, c.mass);
    centred_bin<V, 2> bin{.offset = gap * log, .features = {}, .gap = gap, .log = log};
    bin.features[Side == side::p ? 0 : 1] = gap * c.inverse_weight;
    bin.features[Side == side::p ? 1 : 0] = log * c.weight;
    return bin;
  }
};

}  // namespace kullback::measure
