#pragma once

#include "kernels/measures/kl.hpp"

namespace kullback::measure {

/// KL(q || p).
struct reverse_kl : defaults {
  static constexpr std::string_view name = "reverse_kl";
  static constexpr std::string_view summary = "kl with p and q swapped";
  static constexpr bool symmetric = false;
  static constexpr bool takes_log_of_p = true;

  template <class V>
  KULLBACK_HD V term(V p, V q) const {
    return kl{}.term(q, p);
  }
  KULLBACK_HD double chunk_weight(double /*p*/, double q) const { return q; }

  static constexpr cell_rule cells = cell_rule::partition;
  template <class V>
  KULLBACK_HD static V cell_term(math::probability<V> p, math::probability<V> q) {
    return kl::cell_term(q, p);
  }
  template <class V>
  KULLBACK_HD static V cell_slope(math::probability<V> p, math::probability<V> q) {
    return q.log - p.log + 1;
  }

  static constexpr int centred_features = 1;
  static constexpr bool centred_exactly = true;
  template <side Side, class V>
  KULLBACK_HD centred_bin<V, 1> centred(V stored, const centre_bin<V>& c) const {
    return kl{}.centred < Side == side::p ? side::q : side::p > (stored, c);
  }

  template <class V>
  KULLBACK_HD kl::divided<V> begin_term(V p, V q) const {
    return kl{}.begin_term(q, p);
  }
  template <class V>
  KULLBACK_HD V end_term(kl::divided<V> begun) const {
    return kl{}.end_term(begun);
  }
};

}  // namespace kullback::measure
