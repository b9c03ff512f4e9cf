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
  KULLBACK_HD static V term(V p, V q) {
    using namespace math;
    const V finite = p * log_ratio(V(1), min(floored(q), V(1)));
    return select(q == V(0) && p > V(0), V(infinity), finite);
  }
  KULLBACK_HD static double chunk_weight(double p, double /*q*/) { return p; }
};

}  // namespace kullback::measure
