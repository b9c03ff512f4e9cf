#pragma once

#include <string_view>

#include "kernels/measures/cell_rule.hpp"

namespace kullback::measure {

/// (KL(p || m) + KL(q || m)) / 2 with m = (p + q) / 2.
struct js {
  static constexpr std::string_view name = "js";
  static constexpr std::string_view summary = "Jensen-Shannon divergence, at most log 2";
  static constexpr bool symmetric = true;

  // The terms leave out log 2 per unit of mass, so model mass outside the cells needs no term.
  static constexpr cell_rule cells = cell_rule::occupied;
  template <class V>
  KULLBACK_HD static V cell_term(V p, V log_p, V log_q) {
    using namespace math;
    log_q = max(log_q, V(negligible_log_mass));
    const V q = exp_to_normal(log_q);
    const V log_sum = log_of_normal(p + q);
    return mul_add(p, log_p - log_sum, q * (log_q - log_sum));
  }
  template <class V>
  KULLBACK_HD static V cell_finish(V sum) {
    return V(math::ln2) + V(0.5) * sum;
  }
};

}  // namespace kullback::measure
