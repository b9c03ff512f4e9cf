#pragma once

#include <memory>

#include "kernels/cpu/simd/rowwise/strips.hpp"
#include "kullback/view.hpp"

namespace kullback::cpu::KULLBACK_ISA::rowwise {

/// Makes strided rows contiguous, a block at a time. A block is many tiles, so that a column-major
/// input is read in whole cache lines.
template <class T>
class dense_copy {
 public:
  /// The rows of a block that use all of a cache line.
  static constexpr int least_rows = 64 / sizeof(T);

  /// Rows narrower than a vector are gathered by the tile itself.
  static bool is_needed(matrix_view<const T> rows) {
    return rows.column_stride != 1 && rows.columns >= lanes<T>;
  }

  /// The same values, valid until the next call.
  KULLBACK_HD matrix_view<const T> operator()(matrix_view<const T> block) {
    return is_needed(block) ? copied(block) : block;
  }

 private:
  __attribute__((noinline)) matrix_view<const T> copied(matrix_view<const T> block) {
    const bool repeats = block.row_stride == 0;
    // An odd number of vectors from row to row keeps a column out of one cache set.
    const std::int64_t pitch = ((block.columns + lanes<T> - 1) / lanes<T> | 1) * lanes<T>;
    const std::int64_t rows = repeats ? 1 : block.rows;
    if (rows * pitch > capacity_) {
      capacity_ = rows * pitch;
      memory_ = std::make_unique_for_overwrite<pack<T>[]>(capacity_ / lanes<T>);
    }
    const matrix_view<T> copy{reinterpret_cast<T*>(memory_.get()), rows, block.columns, pitch};
    if (block.row_stride == 1 && rows >= lanes<T>) {
      transpose(block, copy);
    } else {
      for (std::int64_t row = 0; row < rows; ++row) {
        for (std::int64_t bin = 0; bin < block.columns; ++bin) copy(row, bin) = block(row, bin);
      }
    }
    return {copy.data, block.rows, block.columns, repeats ? 0 : pitch};
  }

  // By squares of a vector's width. Those at a ragged edge overlap their neighbours.
  static void transpose(matrix_view<const T> source, matrix_view<T> target) {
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

  std::unique_ptr<pack<T>[]> memory_;
  std::int64_t capacity_ = 0;
};

}  // namespace kullback::cpu::KULLBACK_ISA::rowwise
