#pragma once

#include "kernels/cpu/simd/rowwise/block_reader.hpp"

namespace kullback::cpu::KULLBACK_ISA::rowwise {

/// Some rows that each fit a tile. Rows are numbered within the block.
template <class T>
class short_rows {
 public:
  short_rows(call<T>& shared, int worker, std::int64_t first, int count)
      : call_(shared), job_(shared.job), block_(shared, worker), first_(first), count_(count) {
    block_.open(first, count, 0, job_.p.columns);
  }

  void compare(int tile_rows) {
    for (int row = 0; row < count_;) {
      const int most = std::min(tile_rows, count_ - row);
      int rows = job_.mask.data == nullptr ? most : 0;
      while (rows < most && job_.includes(first_ + row + rows)) ++rows;
      if (rows == 0) {
        call_.write(first_ + row++, measure::masked_row);
      } else {
        compare_or_mark(row, rows);
        row += rows;
      }
    }
  }

 private:
  void compare_or_mark(int row, int rows) try { compare_tile(row, rows); } catch (const bad_row&) {
    if (job_.check) throw;
    if (rows == 1) return call_.write(first_ + row, measure::saved_of({}, {}, 0));
    for (int each = row; each < row + rows; ++each) compare_or_mark(each, 1);
  }

  void compare_tile(int row, int rows) {
    block_.read(row, rows);
    if (block_.p.has_empty_row() || block_.q.has_empty_row()) throw bad_row();
    alignas(64) T results[tile_shape<T>::most_rows];
    block_.sum_terms(first_ + row + rows < job_.out.rows ? row + rows : row, 0, results);
    for (int at = 0; at < rows; at += lanes<T>)
      call_.finish(pack<T>::load(results + at)).store(results + at);
    for (int at = 0; job_.saved.data != nullptr && at < rows; ++at) {
      job_.saved[first_ + row + at] =
          measure::saved_of(block_.p.total(at), block_.q.total(at), results[at]);
    }
    const any_output column = job_.out.slice(first_ + row, rows);
    store_row(results,
              {column.type, column.data, matrix_view<T>{{}, 1, rows, 0, column.row_stride}});
    for (int at = 0; call_.facts.defers && at < rows; ++at) {
      if (std::isnan(results[at])) compare_by_exponents(row + at);
    }
  }

  void compare_by_exponents(int row) {
    block_.read(row, 1);
    const double result = measure::deferred_result(job_, block_.total_exponents());
    call_.write(first_ + row, measure::saved_of(block_.p.total(0), block_.q.total(0), result));
  }

  call<T>& call_;
  const rowwise_job& job_;
  block_reader<T> block_;
  std::int64_t first_;
  int count_;
};

template <class T>
void compare_short_rows(call<T>& shared) {
  const std::int64_t rows = shared.job.out.rows;
  const int bins = static_cast<int>(shared.job.p.columns);
  const int tile_rows = tile_shape<T>::rows_for(bins);
  const int task_rows =
      tile_rows * (int{tuning::rowwise_task_bytes / sizeof(T)} / (tile_rows * bins));
  const std::int64_t tasks = rows <= task_rows ? 1 : ceil_div(rows, task_rows);

  parallel_for(shared.options, tasks, [&](std::int64_t task, int worker) {
    const std::int64_t first = task * task_rows;
    const int count = static_cast<int>(std::min<std::int64_t>(task_rows, rows - first));
    short_rows<T>(shared, worker, first, count).compare(tile_rows);
  });
}

}  // namespace kullback::cpu::KULLBACK_ISA::rowwise
