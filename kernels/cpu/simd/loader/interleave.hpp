#pragma once

#include "kernels/cpu/simd/loader/tile_shape.hpp"

namespace kullback::cpu::KULLBACK_ISA {

/// Interleaves the whole groups among contiguous rows, and returns how many rows that was. Each row
/// is first spaced out to `Width` lanes, a power of two.
template <int Width = 2, class T>
KULLBACK_HD int interleave_by_unzipping(const matrix_view<const T>& rows, T* target) {
  const int bins = static_cast<int>(rows.columns);
  if constexpr (Width < lanes<T>) {
    if (bins > Width) return interleave_by_unzipping<2 * Width>(rows, target);
  }
  using index = math::bits_of<T>;
  index places[lanes<T>];
  for (int lane = 0; lane < lanes<T>; ++lane) {
    places[lane] = lane / Width * bins + std::min(lane % Width, bins - 1);
  }
  // The last vector of a group is read from further back, so as to end where the group does.
  const int step = lanes<T> / Width * bins;
  const typename pack<T>::tag tag;
  const pack<index> spacing = pack<index>::load(places);
  const int whole = static_cast<int>(rows.rows) & -lanes<T>;
  const T* source = rows.data;
  for (int row = 0; row < whole; row += lanes<T>) {
    pack<T> group[Width];
#pragma GCC unroll 16
    for (int k = 0; k < Width; ++k) {
      const int back = k + 1 < Width ? 0 : lanes<T> - step;
      group[k] = hn::TableLookupLanes(pack<T>::load(source + k * step - back).raw,
                                      hn::IndicesFromVec(tag, (spacing + back).raw));
    }
    unzip<Width>(group);
#pragma GCC unroll 16
    for (int k = 0; k < Width; ++k) {
      if (k < bins) group[k].store(target + k * lanes<T>);
    }
    source += bins * lanes<T>;
    target += bins * lanes<T>;
  }
  return whole;
}

/// Copies narrow rows so that each lies in one lane. Lanes beyond the last row repeat it.
template <class T>
void interleave(const matrix_view<const T>& rows, T* target) {
  const std::int64_t stride = rows.row_stride;
  const bool contiguous = stride == rows.columns && rows.column_stride == 1;
  int first =
      contiguous && stride > 1 && rows.rows >= lanes<T> ? interleave_by_unzipping(rows, target) : 0;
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
        // Scalar moves beat a gather, which microcode has made slow on many processors.
#pragma GCC unroll 16
        for (int k = 0; k < lanes<T>; ++k, top += stride) target[k] = *top;
      }
    }
  }
}

}  // namespace kullback::cpu::KULLBACK_ISA
