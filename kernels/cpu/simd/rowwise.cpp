// Row-wise work is bound by memory, so it goes tile by tile: one pass checks and totals a tile,
// and a second, from the cache, sums its terms. A row's result depends on that row alone.

#include <span>
#include <vector>

#include "kernels/cpu/simd/kernels.hpp"
#include "kernels/cpu/simd/rowwise/terms.hpp"
#include "kernels/cpu/threads.hpp"
#include "kernels/measures/list.hpp"

namespace kullback::cpu::KULLBACK_ISA {
namespace rowwise {
namespace {

using measure::chunk_summary;

// Of each input; about 100 microseconds of work.
constexpr std::int64_t bytes_per_task = 1 << 19;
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

// Both arguments' tiles. An entropy's one argument is read once.
template <class T>
struct tile_pair {
  explicit tile_pair(const rowwise_job<T>& job)
      : p(job.format), own_q(job.format), q(job.one_input() ? p : own_q) {}

  void read(matrix_view<const T> p_rows, matrix_view<const T> q_rows) {
    p.read(p_rows);
    if (&q != &p) q.read(q_rows);
  }

  tile<T> p, own_q;
  tile<T>& q;
};

template <class T>
void compare_short_rows(const context_options& options, const rowwise_job<T>& job) {
  const measure_code<T> code = code_for(job);
  const int bins = static_cast<int>(job.p.columns);
  const int tile_rows = tile_shape<T>::rows_for(bins);
  const std::int64_t task_rows = tile_rows * (int{bytes_per_task / sizeof(T)} / (tile_rows * bins));

  parallel_for(options, ceil_div(job.out.size, task_rows), [&](std::int64_t task, int) {
    tile_pair<T> tiles(job);
    const std::int64_t end = std::min(job.out.size, (task + 1) * task_rows);
    for (std::int64_t first = task * task_rows; first < end; first += tile_rows) {
      const int rows = static_cast<int>(std::min<std::int64_t>(tile_rows, end - first));
      tiles.read(job.p.slice(first, rows), job.q.slice(first, rows));
      if (tiles.p.has_empty_row() || tiles.q.has_empty_row()) throw bad_row();
      const std::int64_t ahead = first + rows < job.out.size ? rows : 0;
      alignas(64) T sums[tile_shape<T>::most_rows];
      code.sum_terms(tiles.p, tiles.q, {tiles.p, ahead * job.p.row_stride},
                     {tiles.q, ahead * job.q.row_stride}, sums);
      for (int row = 0; row < rows;) {
        const pack<T> results = code.finish(pack<T>::load(sums + row));
        if (job.out.stride == 1 && row + lanes<T> <= rows) {
          results.store(&job.out[first + row]);
          row += lanes<T>;
          continue;
        }
        results.store(sums + row);
        for (const int last = std::min(rows, row + lanes<T>); row < last; ++row) {
          job.out[first + row] = sums[row];
        }
      }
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

// Some rows that are each longer than a tile. Their chunks are numbered through all of them.
template <class T>
class long_rows {
 public:
  static constexpr std::int64_t chunk_bins = tile_shape<T>::most_values;
  static constexpr std::int64_t chunks_per_task = bytes_per_task / sizeof(T) / chunk_bins;

  long_rows(const rowwise_job<T>& job, std::int64_t first_row, std::int64_t rows)
      : job_(job),
        code_(code_for(job)),
        first_row_(first_row),
        chunks_per_row_(ceil_div(job.p.columns, chunk_bins)),
        chunks_(rows * chunks_per_row_),
        totals_(rows) {}

  // `run(tasks, body)` calls the body for each task.
  template <class Run>
  void compare(Run run) {
    const std::int64_t tasks = ceil_div(std::ssize(chunks_), chunks_per_task);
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
  std::span<const chunk_summary> chunks_of(std::size_t row) const {
    return std::span(chunks_).subspan(row * chunks_per_row_, chunks_per_row_);
  }

  void pass(std::int64_t task, bool totals_known) {
    tile_pair<T> tiles(job_);
    const std::int64_t end = std::min(std::ssize(chunks_), (task + 1) * chunks_per_task);
    for (std::int64_t index = task * chunks_per_task; index < end; ++index) {
      const std::int64_t row = index / chunks_per_row_, bin = index % chunks_per_row_ * chunk_bins;
      const std::int64_t bins = std::min(chunk_bins, job_.p.columns - bin);
      const auto chunk = [&](matrix_view<const T> all) {
        return matrix_view<const T>{&all(first_row_ + row, bin), 1, bins, 0, all.column_stride};
      };
      chunk_summary& summary = chunks_[index];
      if (totals_known) {
        tiles.p.read(chunk(job_.p), totals_[row].p);
        if (!job_.one_input()) tiles.q.read(chunk(job_.q), totals_[row].q);
      } else {
        tiles.read(chunk(job_.p), chunk(job_.q));
        summary = {tiles.p.total(0), tiles.q.total(0), 0};
      }
      if (!totals_known && !code_.chains) continue;
      // On a second pass, a row that fits the cache is there already: the next one is wanted.
      const bool cached = totals_known && job_.p.columns * sizeof(T) <= bytes_per_task;
      alignas(64) T sums[tile_shape<T>::most_rows];
      code_.sum_terms(tiles.p, tiles.q, {tiles.p, cached ? job_.p.row_stride : bins},
                      {tiles.q, cached ? job_.q.row_stride : bins}, sums);
      summary.sum = sums[0];
    }
  }

  const rowwise_job<T>& job_;
  measure_code<T> code_;
  std::int64_t first_row_;
  std::int64_t chunks_per_row_;
  std::vector<chunk_summary> chunks_;
  std::vector<chunk_summary> totals_;
};

template <class T>
void compare_long_rows(const context_options& options, const rowwise_job<T>& job) {
  const std::int64_t rows = job.out.size, row_bytes = job.p.columns * sizeof(T);
  const bool too_few = row_bytes > bytes_per_task && rows < 4 * thread_count(options);
  if (too_few || job.p.columns > most_bins_per_task) {
    return long_rows<T>(job, 0, rows).compare([&](std::int64_t tasks, const auto& body) {
      parallel_for(options, tasks, body);
    });
  }
  const std::int64_t task_rows = ceil_div(bytes_per_task, row_bytes);
  parallel_for(options, ceil_div(rows, task_rows), [&](std::int64_t task, int) {
    for (std::int64_t row = task * task_rows; row < std::min(rows, (task + 1) * task_rows); ++row) {
      long_rows<T>(job, row, 1).compare([](std::int64_t parts, const auto& body) {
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
