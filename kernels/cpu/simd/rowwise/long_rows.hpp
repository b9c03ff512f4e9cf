#pragma once

#include <span>
#include <vector>

#include "kernels/cpu/simd/rowwise/block_reader.hpp"
#include "kernels/cpu/simd/rowwise/logit_chunk.hpp"
#include "kernels/measures/logit_kl.hpp"

namespace kullback::cpu::KULLBACK_ISA::rowwise {

/// Whether `kl_of_logits` summarises the job's chunks.
template <class T>
bool takes_logit_chunks(const rowwise_job& job) {
  return sizeof(T) == 4 && job.p.columns >= tuning::least_chunked_logits &&
         measure::is_kl_of_logits(job);
}

/// How many long rows are read together: several if they share cache lines.
template <class T>
std::int64_t band_rows(const rowwise_job& job) {
  const auto by_column = [](const any_input& input) {
    return input.row_stride != 0 && std::abs(input.row_stride) < std::abs(input.column_stride);
  };
  return by_column(job.p) || by_column(job.q) ? tuning::band_bytes / sizeof(T) : 1;
}

/// Some long rows, cut into blocks of one band by one chunk.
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
        band_(band_rows<T>(job_)),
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
    block_reader<T> reader(call_, 0);
    write_results(reader);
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
    write_results(reader);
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
    for (std::int64_t row = 0; row < rows; ++row) {
      if (job_.includes(first_row_ + first + row))
        visit(row, (first + row) * chunks_per_row_ + chunk);
    }
  }

  double sum_terms(block_reader<T>& reader, std::int64_t row, bool row_below_is_next) {
    const bool below = row_below_is_next || band_ > 1;
    alignas(64) T sums[tile_shape<T>::most_rows];
    reader.sum_terms(row + below, below ? 0 : reader.p.shape().bins, sums);
    return sums[0];
  }

  chunk_summary summarise_logits(const block_reader<T>& reader, std::int64_t row) const {
    const auto kl = [&](const input_block<T>& p, const input_block<T>& q) {
      const std::int64_t bins = p.stored().columns;
      return kl_of_logits(p.stored().slice(row, 1), q.stored().slice(row, 1),
                          job_.p_format.inverse_temperature, p.at(row, bins), q.at(row, bins));
    };
    if (job_.measure.index == measure::list::position_of<measure::kl>)
      return kl(reader.p_block, reader.q_block);
    const chunk_summary reversed = kl(reader.q_block, reader.p_block);
    return {reversed.q, reversed.p, reversed.sum};
  }

  void first_pass(block_reader<T>& reader, std::int64_t block) {
    for_each_chunk(reader, block, [&](std::int64_t row, std::int64_t place) {
      if (takes_logit_chunks<T>(job_)) {
        chunks_[place] = summarise_logits(reader, row);
        return;
      }
      try {
        reader.read(row, 1);
      } catch (const bad_row&) {
        if (job_.check) throw;
        chunks_[place].p.sum = math::not_a_number;
        return;
      }
      chunks_[place] = {reader.p.total(0), reader.q.total(0), 0};
      if (call_.facts.chains) {
        chunks_[place].sum = sum_terms(reader, row, false);
      } else {
        least_weights_[place] = {reader.p.least_weight(), reader.q.least_weight()};
      }
    });
  }

  // Those of a row that is masked or bad stay 0.
  void merge_totals(std::int64_t row) try {
    if (!job_.includes(first_row_ + row)) return;
    const row_total p = merged(chunks_of(row), &chunk_summary::p, job_.p_format);
    totals_[row].q = merged(chunks_of(row), &chunk_summary::q, job_.q_format);
    totals_[row].p = p;
  } catch (const bad_row&) {
    if (job_.check) throw;
  }

  void second_pass(block_reader<T>& reader, std::int64_t block, bool row_below_is_next) {
    for_each_chunk(reader, block, [&](std::int64_t row, std::int64_t place) {
      const chunk_summary& whole = totals_[place / chunks_per_row_];
      if (whole.p.sum == 0) return;
      reader.read(row, whole, least_weights_[place]);
      chunks_[place].sum = sum_terms(reader, row, row_below_is_next);
    });
  }

  double result_by_exponents(block_reader<T>& reader, std::int64_t row) {
    std::vector<row_total> parts;
    for (std::int64_t bin = 0; bin < job_.p.columns; bin += chunk_bins) {
      reader.open(first_row_ + row, 1, bin, std::min(chunk_bins, job_.p.columns - bin));
      reader.read(0, totals_[row], {0, 0});
      parts.push_back(reader.total_exponents());
    }
    return measure::deferred_result(
        job_, merged(parts, std::identity(), measure::exponent_format(job_.measure)));
  }

  double result_of(block_reader<T>& reader, std::int64_t row) {
    if (totals_[row].p.sum == 0) return math::not_a_number;
    measure::compensated_sum<double> sum;
    const auto part_of = [&](const chunk_summary& chunk) {
      return call_.part_of_row(
          {chunk, totals_[row].p, totals_[row].q, job_, call_.facts.logs.any()}, chunk.sum);
    };
    for (const chunk_summary& chunk : chunks_of(row))
      sum.add(call_.facts.chains ? part_of(chunk) : chunk.sum);
    const double result = call_.finish(sum.value_or_infinity());
    return std::isnan(result) ? result_by_exponents(reader, row) : result;
  }

  void write_results(block_reader<T>& reader) {
    for (std::int64_t row = 0; row < std::ssize(totals_); ++row) {
      call_.write(first_row_ + row,
                  job_.includes(first_row_ + row)
                      ? measure::saved_of(totals_[row].p, totals_[row].q, result_of(reader, row))
                      : measure::masked_row);
    }
  }

  call<T>& call_;
  const rowwise_job& job_;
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
  const rowwise_job& job = shared.job;
  const std::int64_t rows = job.out.rows, band = band_rows<T>(job);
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
