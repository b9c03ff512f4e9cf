#pragma once

#include "kernels/cpu/simd/strips.hpp"
#include "kullback/view.hpp"

// Moving values between the lanes of several vectors.

namespace kullback::cpu::KULLBACK_ISA {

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

/// Copies a matrix whose columns are contiguous to one whose rows are. Neither side is shorter than
/// a vector. It goes by squares, and those at a ragged edge overlap their neighbours.
template <class T>
void transpose(matrix_view<const T> source, matrix_view<T> target) {
  constexpr int width = lanes<T>;
  for (std::int64_t next_bin = 0; next_bin < source.columns; next_bin += width) {
    const std::int64_t bin = std::min(next_bin, source.columns - width);
    const std::int64_t ahead = std::min<std::int64_t>(16, source.columns - width - bin);
    for (std::int64_t next_row = 0; next_row < source.rows; next_row += width) {
      const std::int64_t row = std::min(next_row, source.rows - width);
      pack<T> square[width];
#pragma GCC unroll 16
      for (int k = 0; k < width; ++k) {
        square[k] = pack<T>::load(&source(row, bin + k));
        __builtin_prefetch(&source(row + width - 1, bin + ahead + k), 0, 2);
        if (row == 0) __builtin_prefetch(&source(0, bin + ahead + k), 0, 2);
      }
      unzip<width>(square);
#pragma GCC unroll 16
      for (int k = 0; k < width; ++k) square[k].store(&target(row + k, bin));
    }
  }
}

}  // namespace kullback::cpu::KULLBACK_ISA
