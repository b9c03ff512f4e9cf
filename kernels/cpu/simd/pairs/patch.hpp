#pragma once

#include <functional>

#include "kernels/cpu/simd/pairs/rows.hpp"

// A patch is a block of sums that stays in the first-level cache while the bins stream past.
// Its rows and columns come from panels; a strip is the part of it that registers hold.

namespace kullback::cpu::KULLBACK_ISA::pairs {

inline constexpr int vector_registers = lanes<float> == 16 ? 32 : 16;
inline constexpr int strip_vectors = 3;
template <class T>
inline constexpr int strip_rows = std::min(lanes<T>, vector_registers / 4);

/// One run of steps for one strip. A step is a bin, or in a product one feature of a bin.
template <class T>
struct strip_job {
  const T* rows;     ///< A panel, from the strip's first lane on.
  const T* columns;  ///< The first of `panels` panels.
  std::int64_t panel_size;
  int panels;
  int steps;
  T* sums;
  bool adds;  ///< Whether to add to the sums or replace them.
  /// If not null, where each row's results will go. Those lines are fetched during the sums.
  const T* const* destinations;

  static constexpr int lines_per_row = strip_vectors * sizeof(pack<T>) / 64 + 1;
  static constexpr int lines = strip_rows<T> * lines_per_row;
  KULLBACK_HD void prefetch(unsigned line) const {
    __builtin_prefetch(destinations[line / lines_per_row] + line % lines_per_row * (64 / sizeof(T)),
                       1, 2);
  }
};

template <class T>
struct strip_kernel {
  std::function<void(const strip_job<T>&)> run;
  int vectors_per_step;
};

template <class T>
struct patch {
  static constexpr int height = 64;
  static constexpr int width = strip_vectors * lanes<T>;
  /// Sums are added up in three levels, so that few roundings touch any term.
  static constexpr int steps_per_run = 128;
  static constexpr int runs_per_total = 32;

  static double roundings(std::int64_t steps) {
    const std::int64_t runs = ceil_div(steps, steps_per_run);
    return std::min<std::int64_t>(steps, steps_per_run) +
           std::min<std::int64_t>(runs, runs_per_total);
  }

  alignas(64) T sums[height][width];

  /// Writes a strip's sums for one panel, as a `strip_kernel` does at its end.
  KULLBACK_HD static void deliver(const strip_job<T>& job, int row, int panel, pack<T> sum) {
    T* target = job.sums + row * width + panel * lanes<T>;
    (job.adds ? sum + pack<T>::load(target) : sum).store(target);
  }

  /// Sums `row_count` x `column_count` pairs from adjacent panels.
  void compute(const strip_kernel<T>& kernel, const T* rows, int row_count, const T* columns,
               int column_count, std::int64_t steps, const T* const* destinations = nullptr) {
    const std::int64_t step_size = kernel.vectors_per_step * lanes<T>;
    const std::int64_t panel_size = steps * step_size;
    const auto panels = static_cast<int>(ceil_div(column_count, lanes<T>));
    const std::int64_t runs = ceil_div(steps, steps_per_run);
    std::vector<double> totals(runs > runs_per_total ? height * width : 0);
    for (std::int64_t run = 0; run < runs; ++run) {
      const std::int64_t step = run * steps_per_run;
      for (int row = 0; row < row_count; row += strip_rows<T>) {
        kernel.run({rows + row / lanes<T> * panel_size + step * step_size + row % lanes<T>,
                    columns + step * step_size, panel_size, panels,
                    static_cast<int>(std::min<std::int64_t>(steps_per_run, steps - step)),
                    sums[row], run % runs_per_total != 0,
                    destinations != nullptr && run + 1 == runs ? destinations + row : nullptr});
      }
      if (totals.empty() || ((run + 1) % runs_per_total != 0 && run + 1 < runs)) continue;
      for (int row = 0; row < row_count; ++row) {
        for (int column = 0; column < column_count; ++column) {
          sums[row][column] = static_cast<T>(totals[row * width + column] += sums[row][column]);
        }
      }
    }
  }
};

}  // namespace kullback::cpu::KULLBACK_ISA::pairs
