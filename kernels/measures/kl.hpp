#pragma once

#include <string_view>

#include "kernels/measures/cell_rule.hpp"

namespace kullback::measure {

/// KL(p || q) = sum p log(p / q). A bin with p = 0 adds 0; p > 0 with q = 0 adds +inf.
struct kl {
  static constexpr std::string_view name = "kl";
  static constexpr std::string_view summary = "Kullback-Leibler divergence, sum p log(p / q)";
  static constexpr bool symmetric = false;

  static constexpr cell_rule cells = cell_rule::likelihood;
  template <class V>
  KULLBACK_HD static V cell_term(V p, V log_p, V log_q) {
    return p * (log_p - log_q);
  }
  template <class V>
  KULLBACK_HD static V cell_finish(V sum) {
    return sum;
  }
};

}  // namespace kullback::measure
