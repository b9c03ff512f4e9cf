#pragma once

#include <span>
#include <vector>

#include "kernels/cpu/simd/rowwise/block_reader.hpp"

namespace kullback::cpu::KULLBACK_ISA::rowwise {

/// How many long rows are read together: several if they share cache lines.
template <class T>
std::int64_t band_rows(const rowwise_job<T>& job) {
  const auto by_column = [](matrix_view<const T> input) {
    return input.row_stride != 0 && std::abs(input.row_stride) < std::abs(input.column_stride);
  };
  return by_column(job.p) || by_column(job.q) ? tuning::band_bytes / sizeof(T) : 1;
}

/// Some rows that are each longer than a tile, cut into blocks of one band by one chunk.
template <class T>
class long_rows {
  static constexpr std::int64_t chunk_bins = tile_shape<T>::most_values;
  static constexpr std::int64_t blocks_per_task =
      tuning::rowwise_task_bytes / sizeof(T) / chunk_bins;

 public:
  long_rows(call<T>& shared, std::int64_t first_row, std::int64_t rows)
      : call_(shared),
        job_(shared.job),
        first_row_(first_row),
        band_(band_rows(job_)),
        chunks_per_row_(ceil_div(job_.p.columns, chunk_bins)),
        blocks_(ceil_div(rows, band_) * chunks_per_row_),
        chunks_(rows * chunks_per_row_),
        totals_(rows),
        least_weights_(call_.facts.chains ? 0 : chunks_.size()) {}

  /// With each pass shared among threads.
  void compare_in_parallel() {
    const auto pass = [&](auto step) {
      parallel_for(call_.options, ceil_div(blocks_, blocks_per_task),
                   [&](std::int64_t task, int worker) {
                     block_reader<T> reader(call_, worker);
                     const std::int64_t end = std::min(blocks_, (task + 1) * blocks_per_task);
                     for (std::int64_t block = task * blocks_per_task; block < end; ++block)
                       step(reader, block);
                   });
    };
    pass([this](block_reader<T>& reader, std::int64_t block) { first_pass(reader, block); });
    for (std::int64_t row = 0; row < std::ssize(totals_); ++row) merge_totals(row);
    if (!call_.facts.chains) {
      pass([this](block_reader<T>& reader, std::int64_t block) {
        second_pass(reader, block, false);
      });
    }
    write_results();
  }

  /// On this thread. One band's second pass alternates with the next band's first, so that the
  /// arithmetic of the one hides the other's reading.
  void compare_in_turn(int worker) {
    block_reader<T> reader(call_, worker);
    for (std::int64_t block = 0; block < blocks_ + chunks_per_row_; ++block) {
      if (const std::int64_t earlier = block - chunks_per_row_; earlier >= 0) {
        if (earlier % chunks_per_row_ == 0) {
          const auto [first, rows] = band_of(earlier);
          for (std::int64_t row = first; row < first + rows; ++row) merge_totals(row);
        }
        if (!call_.facts.chains) second_pass(reader, earlier, block < blocks_);
      }
      if (block < blocks_) first_pass(reader, block);
    }
    write_results();
  }

 private:
  std::span<chunk_summary> chunks_of(std::int64_t row) {
    return std::span(chunks_).subspan(row * chunks_per_row_, chunks_per_row_);
  }

  // Its first row, and how many.
  std::pair<std::int64_t, std::int64_t> band_of(std::int64_t block) const {
    const std::int64_t first = block / chunks_per_row_ * band_;
    return {first, std::min(band_, std::ssize(totals_) - first)};
  }

  // Calls visit(row within the block, the chunk's place in `chunks_`).
  template <class Visit>
  void for_each_chunk(block_reader<T>& reader, std::int64_t block, Visit visit) {
    const auto [first, rows] = band_of(block);
    const std::int64_t chunk = block % chunks_per_row_, bin = chunk * chunk_bins;
    reader.open(first_row_ + first, rows, bin, std::min(chunk_bins, job_.p.columns - bin));
    for (std::int64_t row = 0; row < rows; ++row)
      visit(row, (first + row) * chunks_per_row_ + chunk);
  }

  double sum_terms(block_reader<T>& reader, bool row_below_is_next) {
    const bool below = row_below_is_next || band_ > 1;
    alignas(64) T sums[tile_shape<T>::most_rows];
    reader.sum_terms(below ? 1 : 0, below ? 0 : reader.p.shape().bins, sums);
    return sums[0];
  }

  void first_pass(block_reader<T>& reader, std::int64_t block) {
    for_each_chunk(reader, block, [&](std::int64_t row, std::int64_t place) {
      reader.read(row, 1);
      chunks_[place] = {reader.p.total(0), reader.q.total(0), 0};
      if (call_.facts.chains) {
        chunks_[place].sum = sum_terms(reader, false);
      } else {
        least_weights_[place] = {reader.p.least_weight(), reader.q.least_weight()};
      }
    });
  }

  void merge_totals(std::int64_t row) {
    totals_[row].p = merged(chunks_of(row), &chunk_summary::p, job_.format.logits);
    totals_[row].q = merged(chunks_of(row), &chunk_summary::q, job_.format.logits);
  }

  void second_pass(block_reader<T>& reader, std::int64_t block, bool row_below_is_next) {
    for_each_chunk(reader, block, [&](std::int64_t row, std::int64_t place) {
      reader.read(row, totals_[place / chunks_per_row_], least_weights_[place]);
      chunks_[place].sum = sum_terms(reader, row_below_is_next);
    });
  }

  void write_results() {
    for (std::int64_t row = 0; row < std::ssize(totals_); ++row) {
      measure::compensated_sum<double> sum;
      for (const chunk_summary& chunk : chunks_of(row)) {
        sum.add(call_.part_of_row(chunk, totals_[row].p, totals_[row].q, job_.format.logits));
      }
      job_.out[first_row_ + row] = static_cast<T>(call_.finish(sum.value_or_infinity()));
    }
  }

  call<T>& call_;
  const rowwise_job<T>& job_;
  std::int64_t first_row_;
  std::int64_t band_;
  std::int64_t chunks_per_row_;
  std::int64_t blocks_;
  std::vector<chunk_summary> chunks_;
  std::vector<chunk_summary> totals_;
  std::vector<std::pair<T, T>> least_weights_;  // Of each chunk, to spare a second pass a search.
};

template <class T>
void compare_long_rows(call<T>& shared) {
  const context_options& options = shared.options;
  const rowwise_job<T>& job = shared.job;
  const std::int64_t rows = job.out.size, band = band_rows(job);
  const std::int64_t band_bins = band * job.p.columns, band_bytes = band_bins * sizeof(T);
  const std::int64_t fair_bands = rows / (tuning::tasks_per_thread * band * thread_count(options));
  if ((fair_bands == 0 && band_bytes > tuning::rowwise_task_bytes) ||
      band_bins > tuning::rowwise_task_bins) {
    return long_rows<T>(shared, 0, rows).compare_in_parallel();
  }
  const std::int64_t task_rows =
      band * std::clamp(fair_bands, ceil_div(tuning::rowwise_task_bytes, band_bytes),
                        tuning::rowwise_task_bins / band_bins);
  parallel_for(options, ceil_div(rows, task_rows), [&](std::int64_t task, int worker) {
    const std::int64_t first = task * task_rows;
    long_rows<T>(shared, first, std::min(task_rows, rows - first)).compare_in_turn(worker);
  });
}

}  // namespace kullback::cpu::KULLBACK_ISA::rowwise
