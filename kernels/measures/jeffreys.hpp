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
  KULLBACK_HD static V term(V p, V q) {
    using namespace math;
    const V finite = (p - q) * log_ratio(floored(p), floored(q));
    return select(min(p, q) == V(0) && p != q, V(infinity), finite);
  }
};

}  // namespace kullback::measure
