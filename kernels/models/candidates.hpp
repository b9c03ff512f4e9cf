#pragma once

#include <cstdint>

#include "kernels/families/family.hpp"

namespace kullback {

/// The values of one parameter, computed on demand with the same bits on every back end.
struct axis_view {
  /// A long logarithmic axis is the product of this many fine values and some coarse factors.
  static constexpr std::int64_t fine = 1 << 16;

  const double* table = nullptr;
  std::int64_t table_size = 0;
  std::int64_t size = 1;
  double first = 0, step = 0, divisor = 1, last = 0;
  /// How many consecutive candidates share a value.
  std::int64_t stride = 1;

  KULLBACK_HD bool is_list() const { return table_size == size; }
  template <class V>
  KULLBACK_HD V stepped(V index) const {
    using namespace math;
    const V scaled = first + index * step;
    return select(index == double(size - 1), V(last), divisor == 1 ? scaled : divided(scaled));
  }
  /// A wide vector divides slowly. One correction of the product with the reciprocal rounds the
  /// same (Brisebarre, Muller and Raina, 2004).
  template <class V>
  KULLBACK_HD V divided(V value) const {
    if constexpr (math::traits<V>::lanes < 4) {
      return value / divisor;
    } else {
      const V inverse = 1 / divisor, rough = value * inverse;
      return fma(fma(rough, V(-divisor), value), inverse, rough);
    }
  }
  KULLBACK_HD double operator[](std::int64_t index) const {
    if (is_list()) return table[index];
    if (table_size == 0) return stepped(double(index));
    return index == size - 1 ? last : table[index % fine] * table[fine + index / fine];
  }
  KULLBACK_HD std::int64_t index_of(std::int64_t candidate) const {
    return size == 1 ? 0 : candidate / stride % size;
  }
};

/// An axis for each parameter, in the family's order.
struct grid_view {
  axis_view axes[max_parameters];
  std::int64_t candidates = 0;

  KULLBACK_HD family::values operator()(std::int64_t candidate, int parameters,
                                        bool alternative) const {
    family::values theta{{}, alternative};
    for (int i = 0; i < max_parameters; ++i) {
      if (i < parameters) theta.at[i] = axes[i][axes[i].index_of(candidate)];
    }
    return theta;
  }
};

struct best_candidate {
  double divergence = math::infinity;
  std::int64_t index = std::numeric_limits<std::int64_t>::max();

  /// Ties go to the lower index, so the order of merging does not matter.
  KULLBACK_HD void merge(best_candidate other) {
    if (other.divergence < divergence || (other.divergence == divergence && other.index < index))
      *this = other;
  }
};

}  // namespace kullback
