#pragma once

#include <vector>

#include "kernels/cpu/simd/loader/dense_copy.hpp"
#include "kernels/cpu/simd/rowwise/terms.hpp"
#include "kernels/cpu/threads.hpp"
#include "kernels/interface/histograms.hpp"
#include "kernels/measures/chain_rule.hpp"
#include "kernels/measures/list.hpp"

namespace kullback::cpu::KULLBACK_ISA::rowwise {

using measure::chunk_summary;

/// What the tasks of a call share.
template <class T>
struct call {
  call(const context_options& given_options, const rowwise_job<T>& given_job)
      : options(given_options),
        job(given_job),
        copies(needs_dense_copy<T>(job.p) || needs_dense_copy<T>(job.q) ? 2 * thread_count(options)
                                                                        : 0) {
    measure::visit_sum(job.measure, [&](auto chosen) {
      sum_terms = [chosen](auto&&... arguments) { rowwise::sum_terms(chosen, arguments...); };
      part_of_row = [chosen](auto&&... arguments) {
        return measure::part_of_row(chosen, arguments...);
      };
    });
  }

  const context_options& options;
  const rowwise_job<T>& job;
  // What depends on the measure, so that the rest is compiled once.
  std::function<void(row_loader<T>& p, row_loader<T>& q, upcoming next_p, upcoming next_q, T* sums)>
      sum_terms;
  std::function<double(const chunk_summary&, row_total p, row_total q, bool logits)> part_of_row;
  measure::measure_facts facts = measure::measure_facts::of(job.measure);
  measure::finisher finish = measure::finisher::of(job);
  /// Two for each worker. Fresh memory for each task would take longer to fault in than to fill.
  std::vector<large_array<T>> copies;
};

/// A block of both arguments, and the tiles that go through it. An entropy's argument is read once.
template <class T>
class block_reader {
 public:
  block_reader(call<T>& shared, int worker)
      : p(shared.job.format, shared.facts.logs.any()),
        own_q(shared.job.format, shared.facts.logs.any()),
        q(same_rows(shared.job.p, shared.job.q) ? p : own_q),
        call_(shared),
        worker_(worker) {}

  void open(std::int64_t row, std::int64_t rows, std::int64_t bin, std::int64_t bins) {
    const auto dense = [&](matrix_view<const T> all, int side) KULLBACK_INLINE {
      const matrix_view<const T> block{&all(row, bin), rows, bins, all.row_stride,
                                       all.column_stride};
      return needs_dense_copy<T>(block) ? dense_copy(block, call_.copies[2 * worker_ + side])
                                        : block;
    };
    p_block_ = dense(call_.job.p, 0);
    q_block_ = &q == &p ? p_block_ : dense(call_.job.q, 1);
  }

  void read(std::int64_t row, int rows) {
    p.read(p_block_.slice(row, rows));
    if (&q != &p) q.read(q_block_.slice(row, rows));
  }

  void read(std::int64_t row, const chunk_summary& whole, std::pair<T, T> least) {
    p.read(p_block_.slice(row, 1), whole.p, least.first);
    if (&q != &p) q.read(q_block_.slice(row, 1), whole.q, least.second);
  }

  // The tile that will be read next lies that many rows and bins on.
  void sum_terms(std::int64_t rows, std::int64_t bins, T* sums) {
    call_.sum_terms(p, q, {p, rows * p_block_.row_stride + bins},
                    {q, rows * q_block_.row_stride + bins}, sums);
  }

  row_loader<T> p, own_q;
  row_loader<T>& q;

 private:
  call<T>& call_;
  int worker_;
  matrix_view<const T> p_block_, q_block_;
};

}  // namespace kullback::cpu::KULLBACK_ISA::rowwise
