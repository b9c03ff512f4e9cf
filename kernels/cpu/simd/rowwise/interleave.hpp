#pragma once

#include "kernels/cpu/simd/rowwise/strips.hpp"
#include "kullback/view.hpp"

namespace kullback::cpu::KULLBACK_ISA::rowwise {

/// Interleaves whole groups of contiguous rows whose length is a power of two. Returns how many
/// rows that was.
template <int Bins = 2, class T>
KULLBACK_HD int interleave_by_unzipping(const matrix_view<const T>& rows, T* target) {
  if constexpr (Bins >= lanes<T>) {
    return 0;
  } else {
    if (rows.columns != Bins) return interleave_by_unzipping<2 * Bins>(rows, target);
    if (rows.row_stride != Bins || rows.column_stride != 1) return 0;
    const int whole = static_cast<int>(rows.rows) & -lanes<T>;
    for (int at = 0; at < whole * Bins; at += lanes<T> * Bins) {
      pack<T> group[Bins];
#pragma GCC unroll 8
      for (int k = 0; k < Bins; ++k) group[k] = pack<T>::load(rows.data + at + k * lanes<T>);
      unzip<Bins>(group);
#pragma GCC unroll 8
      for (int k = 0; k < Bins; ++k) group[k].store(target + at + k * lanes<T>);
    }
    return whole;
  }
}

/// Copies narrow rows so that each lies in one lane. Lanes beyond the last row repeat it.
template <class T>
void interleave(const matrix_view<const T>& rows, T* target) {
  const std::int64_t stride = rows.row_stride;
  int first = interleave_by_unzipping(rows, target);
  for (target += first * rows.columns; first < rows.rows; first += lanes<T>) {
    const int count = std::min<int>(lanes<T>, rows.rows - first);
    for (int bin = 0; bin < rows.columns; ++bin, target += lanes<T>) {
      const T* top = &rows(first, bin);
      if (count < lanes<T> || stride == 0) {
        pack<T>(top[(count - 1) * stride]).store(target);
        for (int k = 0; k < count - 1 && stride != 0; ++k) target[k] = top[k * stride];
      } else if (stride == 1) {
        pack<T>::load(top).store(target);
      } else {
        // Plain moves beat a gather, which microcode has made slow on many processors.
#pragma GCC unroll 16
        for (int k = 0; k < lanes<T>; ++k, top += stride) target[k] = *top;
      }
    }
  }
}

}  // namespace kullback::cpu::KULLBACK_ISA::rowwise
