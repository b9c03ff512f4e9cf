#pragma once

#include "kernels/cpu/simd/transpose.hpp"
#include "support/large_array.hpp"

namespace kullback::cpu::KULLBACK_ISA {

/// Whether rows must be copied before a loader of T reads them. It gathers those narrower than a
/// vector itself.
template <class T, class Stored>
bool needs_dense_copy(matrix_view<const Stored> rows) {
  return !std::is_same_v<T, Stored> || (rows.column_stride != 1 && rows.columns >= lanes<T>);
}

/// Copies rows of any strides and stored type to contiguous ones of the computed type.
template <class T, class Stored>
void copy_densely(matrix_view<const Stored> rows, matrix_view<T> copy) {
  if constexpr (std::is_same_v<T, Stored>) {
    if (rows.row_stride == 1 && std::min(rows.rows, rows.columns) >= lanes<T>)
      return transpose(rows, copy);
  }
  for (std::int64_t row = 0; row < rows.rows; ++row) {
    for (std::int64_t bin = 0; bin < rows.columns; ++bin)
      copy(row, bin) = static_cast<T>(rows(row, bin));
  }
}

/// The same for a block of many tiles, so that a column-major input is read in long runs.
template <class T, class Stored>
__attribute__((noinline)) matrix_view<const T> dense_copy(matrix_view<const Stored> block,
                                                          large_array<T>& memory) {
  const bool repeats = block.row_stride == 0;
  // An odd number of vectors from row to row keeps a column out of one cache set.
  const std::int64_t pitch = (vectors_in<T>(block.columns) | 1) * lanes<T>;
  const std::int64_t rows = repeats ? 1 : block.rows;
  const matrix_view<T> copy{memory.reserve(rows * pitch), rows, block.columns, pitch};
  copy_densely(block.slice(0, rows), copy);
  return {copy.data, block.rows, block.columns, repeats ? 0 : pitch};
}

}  // namespace kullback::cpu::KULLBACK_ISA
