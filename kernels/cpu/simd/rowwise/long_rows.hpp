#pragma once

#include <span>
#include <vector>

#include "kernels/cpu/simd/rowwise/block_reader.hpp"
#include "kernels/cpu/threads.hpp"

namespace kullback::cpu::KULLBACK_ISA::rowwise {

/// The longest row that is still in that cache for a second pass.
inline constexpr std::int64_t most_cached_bytes = 1 << 19;
/// Longer rows are shared among threads, so that a call still answers to `progress`.
inline constexpr std::int64_t most_bins_per_task = 1 << 22;

inline row_total merged(std::span<const chunk_summary> chunks, row_total chunk_summary::*side,
                        bool logits) {
  double shift = -math::infinity;
  for (const chunk_summary& chunk : chunks) shift = std::max(shift, (chunk.*side).needed_shift());
  measure::compensated_sum<double> sum;
  for (const chunk_summary& chunk : chunks) sum.add((chunk.*side).sum_at(shift, logits));
  if (sum.value == 0) throw bad_row();
  return {sum.value, shift};
}

/// How many long rows are read together: several if they share cache lines.
template <class T>
std::int64_t band_rows(const rowwise_job<T>& job) {
  const auto by_column = [](matrix_view<const T> input) {
    return input.row_stride != 0 && std::abs(input.row_stride) < std::abs(input.column_stride);
  };
  return by_column(job.p) || by_column(job.q) ? dense_copy<T>::least_rows : 1;
}

/// Some rows that are each longer than a tile, cut into blocks of one band by one chunk.
template <class T>
class long_rows {
  static constexpr std::int64_t chunk_bins = tile_shape<T>::most_values;
  static constexpr std::int64_t blocks_per_task = bytes_per_task / sizeof(T) / chunk_bins;

 public:
  long_rows(const rowwise_job<T>& job, std::int64_t first_row, std::int64_t rows)
      : job_(job),
        code_(code_for(job)),
        first_row_(first_row),
        band_(band_rows(job)),
        chunks_per_row_(ceil_div(job.p.columns, chunk_bins)),
        blocks_(ceil_div(rows, band_) * chunks_per_row_),
        chunks_(rows * chunks_per_row_),
        totals_(rows),
        least_weights_(code_.chains ? 0 : chunks_.size()) {}

  // `run(tasks, body)` calls the body for each task.
  template <class Run>
  void compare(Run run) {
    const std::int64_t tasks = ceil_div(blocks_, blocks_per_task);
    run(tasks, [this](std::int64_t task, int) { pass(task, false); });
    for (std::size_t row = 0; row < totals_.size(); ++row) {
      totals_[row].p = merged(chunks_of(row), &chunk_summary::p, job_.format.logits);
      totals_[row].q = merged(chunks_of(row), &chunk_summary::q, job_.format.logits);
    }
    if (!code_.chains) run(tasks, [this](std::int64_t task, int) { pass(task, true); });
    for (std::size_t row = 0; row < totals_.size(); ++row) {
      measure::compensated_sum<double> sum;
      for (const chunk_summary& chunk : chunks_of(row)) {
        add_term(sum, code_.part_of_row(chunk, totals_[row].p, totals_[row].q, job_.format.logits));
      }
      job_.out[first_row_ + row] = static_cast<T>(code_.finish(sum.value));
    }
  }

 private:
  std::span<chunk_summary> chunks_of(std::size_t row) {
    return std::span(chunks_).subspan(row * chunks_per_row_, chunks_per_row_);
  }

  void pass(std::int64_t task, bool totals_known) {
    // On a second pass, a row that fits the cache is there already, so the next one is wanted.
    const bool next_row =
        band_ > 1 || (totals_known && job_.p.columns * sizeof(T) <= most_cached_bytes);
    block_reader<T> block(job_);
    const std::int64_t end = std::min(blocks_, (task + 1) * blocks_per_task);
    for (std::int64_t index = task * blocks_per_task; index < end; ++index) {
      const std::int64_t first = index / chunks_per_row_ * band_, chunk = index % chunks_per_row_;
      const std::int64_t rows = std::min(band_, std::ssize(totals_) - first);
      const std::int64_t bins = std::min(chunk_bins, job_.p.columns - chunk * chunk_bins);
      block.open(first_row_ + first, rows, chunk * chunk_bins, bins);
      for (std::int64_t row = 0; row < rows; ++row) {
        chunk_summary& summary = chunks_of(first + row)[chunk];
        const std::int64_t number = &summary - chunks_.data();
        if (totals_known) {
          block.read(row, totals_[first + row], least_weights_[number]);
        } else {
          block.read(row, 1);
          summary = {block.p.total(0), block.q.total(0), 0};
          if (!code_.chains) {
            least_weights_[number] = {block.p.least_weight(), block.q.least_weight()};
            continue;
          }
        }
        alignas(64) T sums[tile_shape<T>::most_rows];
        block.sum_terms(code_, next_row ? 1 : 0, next_row ? 0 : bins, sums);
        summary.sum = sums[0];
      }
    }
  }

  const rowwise_job<T>& job_;
  measure_code<T> code_;
  std::int64_t first_row_;
  std::int64_t band_;
  std::int64_t chunks_per_row_;
  std::int64_t blocks_;
  std::vector<chunk_summary> chunks_;
  std::vector<chunk_summary> totals_;
  std::vector<std::pair<T, T>> least_weights_;  // Of each chunk, to spare a second pass a search.
};

template <class T>
void compare_long_rows(const context_options& options, const rowwise_job<T>& job) {
  const std::int64_t rows = job.out.size, band = band_rows(job);
  const std::int64_t band_bins = band * job.p.columns, band_bytes = band_bins * sizeof(T);
  const bool too_few = band_bytes > bytes_per_task && rows < 4 * band * thread_count(options);
  if (too_few || band_bins > most_bins_per_task) {
    return long_rows<T>(job, 0, rows).compare([&](std::int64_t tasks, const auto& body) {
      parallel_for(options, tasks, body);
    });
  }
  const std::int64_t task_rows = band * ceil_div(bytes_per_task, band_bytes);
  parallel_for(options, ceil_div(rows, task_rows), [&](std::int64_t task, int) {
    const std::int64_t end = std::min(rows, (task + 1) * task_rows);
    for (std::int64_t row = task * task_rows; row < end; row += band) {
      long_rows<T>(job, row, std::min(band, end - row))
          .compare([](std::int64_t parts, const auto& body) {
            for (std::int64_t part = 0; part < parts; ++part) body(part, 0);
          });
    }
  });
}

}  // namespace kullback::cpu::KULLBACK_ISA::rowwise
