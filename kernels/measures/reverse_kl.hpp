#pragma once

#include <string_view>

#include "kernels/measures/kl.hpp"

namespace kullback::measure {

/// KL(q || p).
struct reverse_kl : defaults {
  static constexpr std::string_view name = "reverse_kl";
  static constexpr std::string_view summary = "kl with p and q swapped";
  static constexpr bool symmetric = false;
  static constexpr bool takes_log_of_p = true;

  template <class V>
  KULLBACK_HD static kl::divided<V> begin_term(V p, V q) {
    return kl::begin_term(q, p);
  }
  template <class V>
  KULLBACK_HD static V end_term(kl::divided<V> begun) {
    return kl::end_term(begun);
  }
  template <class V>
  KULLBACK_HD static V term(V p, V q) {
    return kl::term(q, p);
  }
  KULLBACK_HD static double chunk_weight(double /*p*/, double q) { return q; }

  static constexpr cell_rule cells = cell_rule::partition;
  template <class V>
  KULLBACK_HD static V cell_term(math::probability<V> p, math::probability<V> q) {
    return kl::cell_term(q, p);
  }
  template <class V>
  KULLBACK_HD static V cell_slope(math::probability<V> p, math::probability<V> q) {
    return q.log - p.log + 1;
  }
  template <class V>
  KULLBACK_HD static V cell_finish(V sum) {
    return sum;
  }
};

}  // namespace kullback::measure
