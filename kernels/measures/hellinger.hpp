#pragma once

#include "kernels/measures/cell_rule.hpp"
#include "kernels/measures/defaults.hpp"

namespace kullback::measure {

/// sqrt(1 - sum sqrt(p q)), summed as squared differences so that nothing cancels.
struct hellinger : defaults {
  static constexpr std::string_view name = "hellinger";
  static constexpr std::string_view summary = "Hellinger distance, sqrt(1 - sum sqrt(p q))";
  static constexpr bool symmetric = true;
  static constexpr bool has_unit = false;
  static constexpr bool rooted = true;
  static constexpr double largest_sum = 1;

  template <class V>
  KULLBACK_HD V term(V p, V q) const {
    using namespace math;
    const V gap = sqrt(p) - sqrt(q);
    return V(0.5) * gap * gap;
  }
  template <class V>
  KULLBACK_HD V finish(V sum, V /*unit*/) const {
    using math::sqrt;
    return sqrt(sum);
  }
  KULLBACK_HD double chunk_weight(double p, double q) const { return math::sqrt(p * q); }

  // Model mass outside the cells needs no term in this form.
  static constexpr cell_rule cells = cell_rule::occupied;
  template <class V>
  KULLBACK_HD static V cell_term(math::probability<V> p, math::probability<V> q) {
    using math::sqrt;
    return -sqrt(p.value * q.value);
  }
  template <class V>
  KULLBACK_HD static V cell_finish(V sum) {
    return V(1) + sum;
  }

  static constexpr int centred_features = 1;
  static constexpr bool centred_exactly = true;
  template <side, class V>
  KULLBACK_HD centred_bin<V, 1> centred(V stored, const centre_bin<V>& c) const {
    using math::sqrt;
    const V gap = sqrt(stored) - c.root;
    // The product is neither of differences nor of logs. Huge ones leave the norms to bound it.
    return {.offset = V(0.5) * gap * gap, .features = {gap}, .gap = V(0x1p20), .log = V(0x1p20)};
  }

  struct by_roots {
    static constexpr int features = 1;

    template <class V>
    KULLBACK_HD void expand(V mass, V (&expanded)[features]) const {
      expanded[0] = flushed_root(mass * V(0.5));
    }
    KULLBACK_EITHER_SIDE
    template <int N, class V, class Rows>
    KULLBACK_HD void add(V (&sums)[N], const Rows& p, const V (&q)[features]) const {
      using math::mul_add;
      KULLBACK_UNROLLED
      for (int row = 0; row < N; ++row) {
        const V gap = p(row, 0) - q[0];
        sums[row] = mul_add(gap, gap, sums[row]);
      }
    }
  };
  KULLBACK_HD by_roots direct_form() const { return {}; }
};

}  // namespace kullback::measure
