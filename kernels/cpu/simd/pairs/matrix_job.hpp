#pragma once

#include <array>

#include "kernels/cpu/simd/pairs/measure_kernels.hpp"

namespace kullback::cpu::KULLBACK_ISA::pairs {

/// All pairs of two sets of rows, neither of them empty.
template <class T>
struct matrix_job {
  const context_options& options;
  const measure_kernels<T>& kernels;
  const normalised_rows<T>& p;
  const normalised_rows<T>& q;
  matrix_view<T> out;
  measure::finisher finish;
  bool upper_only;  ///< Entries below the diagonal may be left with any value.

  /// Where each row of a patch will be written. Rows past `count` repeat the last.
  template <class RowAt>
  std::array<const T*, patch<T>::height> destinations(const RowAt& row_at, int count,
                                                      std::int64_t column) const {
    std::array<const T*, patch<T>::height> starts;
    for (int row = 0; row < patch<T>::height; ++row)
      starts[row] = &out(row_at(std::min(row, count - 1)), column);
    return starts;
  }

  /// Finishes and writes the sums from `column` on, as far as the matrix goes.
  KULLBACK_HD void write(std::int64_t row, std::int64_t column, pack<T> sums) const {
    const pack<T> results = finish(sums);
    if (out.column_stride == 1 && column + lanes<T> <= out.columns) [[likely]] {
      return results.store(&out(row, column));
    }
    T values[lanes<T>];
    results.store(values);
    for (int lane = 0; lane < lanes<T> && column + lane < out.columns; ++lane) {
      out(row, column + lane) = values[lane];
    }
  }
};

/// As a centred matrix product, with the entries that it cannot vouch for summed directly.
template <class T>
void pairwise_by_product(const matrix_job<T>& job);

}  // namespace kullback::cpu::KULLBACK_ISA::pairs
