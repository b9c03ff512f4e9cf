#pragma once

#include "kernels/cpu/simd/rowwise/block_reader.hpp"

namespace kullback::cpu::KULLBACK_ISA::rowwise {

/// `sums` is padded to a whole vector.
template <class T>
void write_results(T* sums, int count, measure::finisher finish, T* out, std::int64_t stride) {
  for (int row = 0; row < count; row += lanes<T>) {
    const pack<T> results = finish(pack<T>::load(sums + row));
    if (stride == 1 && row + lanes<T> <= count) {
      results.store(out + row);
    } else {
      results.store(sums + row);
      for (int k = row; k < std::min(count, row + lanes<T>); ++k) out[k * stride] = sums[k];
    }
  }
}

template <class T>
void compare_short_rows(call<T>& shared) {
  const rowwise_job<T>& job = shared.job;
  const int bins = static_cast<int>(job.p.columns);
  const int tile_rows = tile_shape<T>::rows_for(bins);
  const int task_rows =
      tile_rows * (int{tuning::rowwise_task_bytes / sizeof(T)} / (tile_rows * bins));
  const std::int64_t tasks = job.out.size <= task_rows ? 1 : ceil_div(job.out.size, task_rows);

  parallel_for(shared.options, tasks, [&](std::int64_t task, int worker) {
    const std::int64_t first = task * task_rows;
    const int count = static_cast<int>(std::min<std::int64_t>(task_rows, job.out.size - first));
    block_reader<T> block(shared, worker);
    block.open(first, count, 0, bins);
    for (int row = 0; row < count; row += tile_rows) {
      const int rows = std::min(tile_rows, count - row);
      block.read(row, rows);
      if (block.p.has_empty_row() || block.q.has_empty_row()) throw bad_row();
      alignas(64) T sums[tile_shape<T>::most_rows];
      block.sum_terms(first + row + rows < job.out.size ? rows : 0, 0, sums);
      write_results(sums, rows, shared.finish, &job.out[first + row], job.out.stride);
    }
  });
}

}  // namespace kullback::cpu::KULLBACK_ISA::rowwise
