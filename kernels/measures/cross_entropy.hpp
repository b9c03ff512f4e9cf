#pragma once

#include "kernels/measures/defaults.hpp"

namespace kullback::measure {

/// -sum p log q. With q = p it is the entropy.
struct cross_entropy : defaults {
  static constexpr std::string_view name = "cross_entropy";
  static constexpr std::string_view summary = "-sum p log q";
  static constexpr bool symmetric = false;
  static constexpr bool takes_log_of_q = true;

  template <class V>
  KULLBACK_HD V term(V p, V q) const {
    using namespace math;
    const V finite = p * log_ratio(V(1), min(floored(q), V(1)));
    return select(q == V(0) && p > V(0), V(infinity), finite);
  }
  KULLBACK_HD double chunk_weight(double p, double /*q*/) const { return p; }

  static constexpr int centred_features = 1;
  static constexpr bool centred_exactly = true;
  template <side Side, class V>
  KULLBACK_HD centred_bin<V, 1> centred(V stored, const centre_bin<V>& c) const {
    if constexpr (Side == side::p) {
      return gap_feature(term(mass_of(stored), c.mass), mass_of(stored), c);
    } else {
      const V log = log_over_centre(stored, c.mass);
      return log_feature(-c.mass * log, log, c);
    }
  }
};

}  // namespace kullback::measure
