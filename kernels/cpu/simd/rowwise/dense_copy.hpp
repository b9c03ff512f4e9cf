#pragma once

#include "kernels/cpu/simd/transpose.hpp"
#include "support/large_array.hpp"

namespace kullback::cpu::KULLBACK_ISA::rowwise {

/// The rows of a column-major block that fill two cache lines. With one, an unaligned column would
/// be fetched twice.
template <class T>
inline constexpr int rows_per_band = 128 / sizeof(T);

/// Rows narrower than a vector are gathered by the tile itself.
template <class T>
bool needs_dense_copy(matrix_view<const T> rows) {
  return rows.column_stride != 1 && rows.columns >= lanes<T>;
}

/// Makes a block of strided rows contiguous. A block is many tiles, so that a column-major input is
/// read in long runs.
template <class T>
__attribute__((noinline)) matrix_view<const T> dense_copy(matrix_view<const T> block,
                                                          large_array<T>& memory) {
  const bool repeats = block.row_stride == 0;
  // An odd number of vectors from row to row keeps a column out of one cache set.
  const std::int64_t pitch = (vectors_in<T>(block.columns) | 1) * lanes<T>;
  const std::int64_t rows = repeats ? 1 : block.rows;
  const matrix_view<T> copy{memory.reserve(rows * pitch), rows, block.columns, pitch};
  if (block.row_stride == 1 && rows >= lanes<T>) {
    transpose(block, copy);
  } else {
    for (std::int64_t row = 0; row < rows; ++row) {
      for (std::int64_t bin = 0; bin < block.columns; ++bin) copy(row, bin) = block(row, bin);
    }
  }
  return {copy.data, block.rows, block.columns, repeats ? 0 : pitch};
}

}  // namespace kullback::cpu::KULLBACK_ISA::rowwise
