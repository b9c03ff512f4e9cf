// Row-wise work is bound by memory, so it goes tile by tile: one pass checks and totals a tile,
// and a second, from the cache, sums its terms. A row's result depends on that row alone.

#include <span>
#include <vector>

#include "kernels/cpu/simd/kernels.hpp"
#include "kernels/cpu/simd/rowwise/dense_copy.hpp"
#include "kernels/cpu/simd/rowwise/terms.hpp"
#include "kernels/cpu/threads.hpp"
#include "kernels/measures/list.hpp"

namespace kullback::cpu::KULLBACK_ISA {
namespace rowwise {
namespace {

using measure::chunk_summary;

// Of each input: about 50 microseconds of work, and a copy that fits the second-level cache.
constexpr std::int64_t bytes_per_task = 1 << 18;
// The longest row that is still in that cache for a second pass.
constexpr std::int64_t most_cached_bytes = 1 << 19;
// Longer rows are shared among threads, so that a call still answers to `progress`.
constexpr std::int64_t most_bins_per_task = 1 << 22;

constexpr std::int64_t ceil_div(std::int64_t a, std::int64_t b) { return (a + b - 1) / b; }

// What depends on the measure, so that the rest is compiled once.
template <class T>
struct measure_code {
  void (*sum_terms)(tile<T>& p, tile<T>& q, upcoming next_p, upcoming next_q, T* sums);
  double (*part_of_row)(const chunk_summary& chunk, row_total p, row_total q, bool logits);
  bool chains;
  measure::finisher finish;
};

template <class T>
measure_code<T> code_for(const rowwise_job<T>& job) {
  measure_code<T> code{};
  measure::list::visit(job.measure, [&]<class Measure>(Measure) {
    code = {sum_terms<Measure, T>, measure::part_of_row<Measure>, measure::has_chain_rule<Measure>,
            measure::finisher_of<Measure>(job.units_per_nat)};
  });
  return code;
}

// A block of both arguments, and the tiles that go through it. An entropy's argument is read once.
template <class T>
class block_reader {
 public:
  explicit block_reader(const rowwise_job<T>& job)
      : p(job.format), own_q(job.format), q(job.one_input() ? p : own_q), job_(job) {}

  void open(std::int64_t row, std::int64_t rows, std::int64_t bin, std::int64_t bins) {
    const auto block = [&](matrix_view<const T> all) {
      return matrix_view<const T>{&all(row, bin), rows, bins, all.row_stride, all.column_stride};
    };
    p_block_ = p_copy_(block(job_.p));
    q_block_ = &q == &p ? p_block_ : q_copy_(block(job_.q));
  }

  void read(std::int64_t row, int rows) {
    p.read(p_block_.slice(row, rows));
    if (&q != &p) q.read(q_block_.slice(row, rows));
  }

  void read(std::int64_t row, const chunk_summary& whole) {
    p.read(p_block_.slice(row, 1), whole.p);
    if (&q != &p) q.read(q_block_.slice(row, 1), whole.q);
  }

  // The tile that will be read next lies that many rows and bins on.
  void sum_terms(const measure_code<T>& code, std::int64_t rows, std::int64_t bins, T* sums) {
    code.sum_terms(p, q, {p, rows * p_block_.row_stride + bins},
                   {q, rows * q_block_.row_stride + bins}, sums);
  }

  tile<T> p, own_q;
  tile<T>& q;

 private:
  const rowwise_job<T>& job_;
  dense_copy<T> p_copy_, q_copy_;
  matrix_view<const T> p_block_, q_block_;
};

// `sums` is padded to a whole vector.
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
void compare_short_rows(const context_options& options, const rowwise_job<T>& job) {
  const measure_code<T> code = code_for(job);
  const int bins = static_cast<int>(job.p.columns);
  const int tile_rows = tile_shape<T>::rows_for(bins);
  const int task_rows = tile_rows * (int{bytes_per_task / sizeof(T)} / (tile_rows * bins));
  const std::int64_t tasks = job.out.size <= task_rows ? 1 : ceil_div(job.out.size, task_rows);

  parallel_for(options, tasks, [&](std::int64_t task, int) {
    const std::int64_t first = task * task_rows;
    const int count = static_cast<int>(std::min<std::int64_t>(task_rows, job.out.size - first));
    block_reader<T> block(job);
    block.open(first, count, 0, bins);
    for (int row = 0; row < count; row += tile_rows) {
      const int rows = std::min(tile_rows, count - row);
      block.read(row, rows);
      if (block.p.has_empty_row() || block.q.has_empty_row()) throw bad_row();
      alignas(64) T sums[tile_shape<T>::most_rows];
      block.sum_terms(code, first + row + rows < job.out.size ? rows : 0, 0, sums);
      write_results(sums, rows, code.finish, &job.out[first + row], job.out.stride);
    }
  });
}

row_total merged(std::span<const chunk_summary> chunks, row_total chunk_summary::*side,
                 bool logits) {
  double shift = -math::infinity;
  for (const chunk_summary& chunk : chunks) shift = std::max(shift, (chunk.*side).needed_shift());
  measure::compensated_sum<double> sum;
  for (const chunk_summary& chunk : chunks) sum.add((chunk.*side).sum_at(shift, logits));
  if (sum.value == 0) throw bad_row();
  return {sum.value, shift};
}

// How many long rows are read together: several if they share cache lines.
template <class T>
std::int64_t band_rows(const rowwise_job<T>& job) {
  const auto by_column = [](matrix_view<const T> input) {
    return input.row_stride != 0 && std::abs(input.row_stride) < std::abs(input.column_stride);
  };
  return by_column(job.p) || by_column(job.q) ? dense_copy<T>::least_rows : 1;
}

// Some rows that are each longer than a tile, cut into blocks of one band by one chunk.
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
        totals_(rows) {}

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
        if (totals_known) {
          block.read(row, totals_[first + row]);
        } else {
          block.read(row, 1);
          summary = {block.p.total(0), block.q.total(0), 0};
          if (!code_.chains) continue;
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

class cpu_rowwise final : public rowwise_kernels {
 public:
  explicit cpu_rowwise(const context_options& options) : options_(options) {}

  void run(const rowwise_job<float>& job) override { compare(job); }
  void run(const rowwise_job<double>& job) override { compare(job); }

 private:
  template <class T>
  void compare(const rowwise_job<T>& job) const {
    try {
      if (job.p.columns <= tile_shape<T>::most_values) {
        compare_short_rows(options_, job);
      } else {
        compare_long_rows(options_, job);
      }
    } catch (const bad_row&) {
      job.check_on_host();
      refuse_changing_input();
    }
  }

  const context_options& options_;
};

}  // namespace
}  // namespace rowwise

std::unique_ptr<rowwise_kernels> make_rowwise_kernels(const context_options& options) {
  return std::make_unique<rowwise::cpu_rowwise>(options);
}

}  // namespace kullback::cpu::KULLBACK_ISA
