#pragma once

#include <algorithm>

#include "kernels/math/simd.hpp"
#include "kernels/measures/normalising.hpp"
#include "support/rounding.hpp"

// A strip is at least a vector's worth of contiguous numbers. A ragged end is read as the last
// whole vector, with the lanes already seen masked off, so nothing is read beyond the strip.

// For a lambda in a hot loop.
#define KULLBACK_INLINE __attribute__((always_inline))

namespace kullback::cpu::KULLBACK_ISA {

using math::pack;
namespace hn = math::hn;

template <class T>
inline constexpr int lanes = pack<T>::lanes;

/// Of the last whole vector of a ragged strip, the lanes that no earlier vector holds.
template <class T>
KULLBACK_HD math::pack_mask<T> unseen_lanes(int length) {
  return !math::pack_mask<T>{hn::FirstN(typename pack<T>::tag(), -length & (lanes<T> - 1))};
}

/// Calls visit(vector) on all of a strip. Lanes at a ragged end come twice.
template <class T, class Visit>
KULLBACK_HD void scan(const T* strip, int length, Visit visit) {
  for (int at = 0; at < length - lanes<T>; at += lanes<T>) visit(pack<T>::load(strip + at));
  visit(pack<T>::load(strip + length - lanes<T>));
}

/// Fills a strip with vector_at(place), which may read that place of the target.
template <class T, class VectorAt>
KULLBACK_HD void generate(T* target, int length, VectorAt vector_at) {
  const pack<T> last = vector_at(length - lanes<T>);
  for (int at = 0; at < length - lanes<T>; at += lanes<T>) vector_at(at).store(target + at);
  last.store(target + length - lanes<T>);
}

/// How many vectors cover a strip.
template <class T>
constexpr int vectors_in(int length) {
  return static_cast<int>(ceil_div(length, lanes<T>));
}

/// Each lane's sum, within a few roundings however long the strip. Lowers `least` to its minimum.
/// `vectors` is given so that it can be a constant.
template <class T>
KULLBACK_HD pack<T> lane_sums(const T* strip, int length, int vectors, pack<T>& least) {
  pack<T> low = pack<T>::load(strip + length - lanes<T>);
  pack<T> rest = vectors == 1 ? low : select(unseen_lanes<T>(length), low, 0);
  int at = 0;
  const int end = (vectors - 1) * lanes<T>;
  measure::compensated_sum<pack<T>> blocks;
  for (; at + 7 * lanes<T> < end; at += 8 * lanes<T>) {
    pack<T> x[8];
#pragma GCC unroll 8
    for (int k = 0; k < 8; ++k) x[k] = pack<T>::load(strip + at + k * lanes<T>);
    blocks.add(((x[0] + x[1]) + (x[2] + x[3])) + ((x[4] + x[5]) + (x[6] + x[7])));
    low =
        min(low, min(min(min(x[0], x[1]), min(x[2], x[3])), min(min(x[4], x[5]), min(x[6], x[7]))));
  }
#pragma GCC unroll 3
  for (; at < end; at += lanes<T>) {
    const pack<T> x = pack<T>::load(strip + at);
    rest += x;
    low = min(low, x);
  }
  least = min(least, low);
  return vectors > 8 ? blocks.value + rest : rest;
}

}  // namespace kullback::cpu::KULLBACK_ISA
