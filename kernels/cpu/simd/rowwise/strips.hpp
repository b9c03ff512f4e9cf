#pragma once

#include <algorithm>

#include "kernels/math/simd.hpp"
#include "kernels/measures/chain_rule.hpp"

// A strip is at least a vector's worth of contiguous numbers. A ragged end is read as the last
// whole vector, with the lanes already seen masked off, so nothing is read beyond the strip.

// For a lambda in a hot loop.
#define KULLBACK_INLINE __attribute__((always_inline))

namespace kullback::cpu::KULLBACK_ISA::rowwise {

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

/// target = change(source), where the two may be the same strip.
template <class T, class Change>
KULLBACK_HD void transform(const T* source, T* target, int length, Change change) {
  const pack<T> last = change(pack<T>::load(source + length - lanes<T>));
  for (int at = 0; at < length - lanes<T>; at += lanes<T>) {
    change(pack<T>::load(source + at)).store(target + at);
  }
  last.store(target + length - lanes<T>);
}

/// Each lane's sum, within a few roundings however long the strip. Lowers `least` to its minimum.
template <class T>
KULLBACK_HD pack<T> lane_sums(const T* strip, int length, pack<T>& least) {
  pack<T> rest = pack<T>::load(strip + length - lanes<T>);
  if (length == lanes<T>) {
    least = min(least, rest);
    return rest;
  }
  pack<T> low = rest;
  rest = select(unseen_lanes<T>(length), rest, 0);
  int at = 0;
  const int end = length - lanes<T>;
  measure::compensated_sum<pack<T>> blocks;
  for (; at + 7 * lanes<T> < end; at += 8 * lanes<T>) {
    pack<T> x[8];
#pragma GCC unroll 8
    for (int k = 0; k < 8; ++k) x[k] = pack<T>::load(strip + at + k * lanes<T>);
    blocks.add(((x[0] + x[1]) + (x[2] + x[3])) + ((x[4] + x[5]) + (x[6] + x[7])));
    low =
        min(low, min(min(min(x[0], x[1]), min(x[2], x[3])), min(min(x[4], x[5]), min(x[6], x[7]))));
  }
  for (; at < end; at += lanes<T>) {
    const pack<T> x = pack<T>::load(strip + at);
    rest += x;
    low = min(low, x);
  }
  least = min(least, low);
  return blocks.value + rest;
}

/// Lane i of the result combines the lanes of parts[i], in a fixed tree.
template <int Count, class T, class Combine>
KULLBACK_HD pack<T> fold(const pack<T>* parts, Combine combine) {
  if constexpr (Count == 1) {
    return parts[0];
  } else {
    const typename pack<T>::tag tag;
    const auto low = fold<Count / 2>(parts, combine).raw;
    const auto high = fold<Count / 2>(parts + Count / 2, combine).raw;
    return combine(pack<T>(hn::ConcatEven(tag, high, low)), pack<T>(hn::ConcatOdd(tag, high, low)));
  }
}

/// Turns vectors that hold rows of `Count` values into one vector for each column, by parting
/// even lanes from odd ones log2(Count) times.
template <int Count, int Done = 1, class T>
KULLBACK_HD void unzip(pack<T>* vectors) {
  if constexpr (Done < Count) {
    const typename pack<T>::tag tag;
    pack<T> next[Count];
#pragma GCC unroll 8
    for (int k = 0; k < Count / 2; ++k) {
      next[k] = hn::ConcatEven(tag, vectors[2 * k + 1].raw, vectors[2 * k].raw);
      next[Count / 2 + k] = hn::ConcatOdd(tag, vectors[2 * k + 1].raw, vectors[2 * k].raw);
    }
    unzip<Count, 2 * Done>(next);
#pragma GCC unroll 16
    for (int k = 0; k < Count; ++k) vectors[k] = next[k];
  }
}

/// How a tile, which is a few rows that fit the first-level cache, is cut into strips.
///
/// A strip is a row. Rows narrower than a vector would leave lanes idle, so they are interleaved:
/// a strip is then a group of rows, one in each lane.
template <class T>
struct tile_shape {
  static constexpr int most_rows = 256;
  static constexpr int most_values = 16384 / sizeof(T);

  int rows;
  int bins;

  /// Half of what would fit, which leaves the cache room for the next tile to arrive.
  static int rows_for(int bins) {
    const int rows = std::min(most_rows, std::max(1, most_values / 2 / bins));
    return rows < lanes<T> ? rows : rows - rows % lanes<T>;
  }

  bool interleaved() const { return bins < lanes<T>; }
  int strips() const { return interleaved() ? (rows + lanes<T> - 1) / lanes<T> : rows; }
  int length() const { return interleaved() ? bins * lanes<T> : bins; }
  int strip_of(int row) const { return interleaved() ? row / lanes<T> : row; }
  int place_of(int row, int bin) const {
    return interleaved() ? bin * lanes<T> + row % lanes<T> : bin;
  }
  int row_at(int strip, int place) const {
    return interleaved() ? strip * lanes<T> + place % lanes<T> : strip;
  }
  int bin_at(int place) const { return interleaved() ? place / lanes<T> : place; }

  /// Calls body(*this), compiled apart for rows of exactly one vector, which then need no loops.
  template <class Body>
  KULLBACK_HD void specialise(Body body) const {
    if (bins == lanes<T>) return body(tile_shape{rows, lanes<T>});
    body(tile_shape(*this));
  }

  /// In each lane of a strip, the value for that lane's row.
  KULLBACK_HD pack<T> spread(const T* per_row, int strip) const {
    return interleaved() ? pack<T>::load(per_row + strip * lanes<T>) : pack<T>(per_row[strip]);
  }

  /// Combines the lanes of of_strip(strip) into one value per row. Real rows' values pad
  /// `per_row` to a whole vector.
  template <class Combine, class OfStrip>
  KULLBACK_HD void reduce(T* per_row, Combine combine, OfStrip of_strip) const {
    for (int first = 0; first < rows; first += lanes<T>) {
      pack<T> parts[lanes<T>];
      const int count = interleaved() ? 1 : std::min(lanes<T>, rows - first);
      const int first_strip = strip_of(first);
      for (int part = 0; part < count; ++part) parts[part] = of_strip(first_strip + part);
      if (!interleaved()) {
        for (int part = count; part < lanes<T>; ++part) parts[part] = parts[0];
        parts[0] = fold<lanes<T>>(parts, combine);
      }
      parts[0].store(per_row + first);
    }
  }
};

}  // namespace kullback::cpu::KULLBACK_ISA::rowwise
