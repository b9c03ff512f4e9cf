#pragma once

#include "kernels/cpu/simd/strips.hpp"

namespace kullback::cpu::KULLBACK_ISA {

/// Each lane's sum of the terms of two runs of stored masses, of which some may be logs if
/// `Underflows`. It reads whole vectors, so the runs must be padded.
template <bool Underflows, class Measure, class T>
KULLBACK_HD pack<T> term_sums(Measure measure, const T* p, const T* q, std::int64_t bins) {
  using V = pack<T>;
  const auto term = [measure](V a, V b) KULLBACK_INLINE {
    if constexpr (Underflows) return stored_term(measure, a, b);
    return measure.term(a, b);
  };
  constexpr std::int64_t block = 32 * lanes<T>;
  const std::int64_t whole = bins - bins % lanes<T>;
  measure::compensated_sum<V> total;
  for (std::int64_t first = 0; first < bins; first += block) {
    V sum = 0;
    for (std::int64_t bin = first; bin < std::min(first + block, whole); bin += lanes<T>) {
      sum += term(V::load(p + bin), V::load(q + bin));
    }
    if (whole < bins && bins <= first + block) {
      const typename V::mask kept{hn::FirstN(typename V::tag(), bins - whole)};
      sum += term(select(kept, V::load(p + whole), 0), select(kept, V::load(q + whole), 0));
    }
    if (bins <= block) return sum;
    total.add(sum);
  }
  return total.value_or_infinity();
}

}  // namespace kullback::cpu::KULLBACK_ISA
