#pragma once

#include <vector>

#include "kernels/cpu/simd/rowwise/terms.hpp"
#include "kernels/cpu/threads.hpp"
#include "kernels/interface/histograms.hpp"
#include "kernels/measures/chain_rule.hpp"
#include "kernels/measures/row_gradient.hpp"

namespace kullback::cpu::KULLBACK_ISA::rowwise {

using measure::chunk_summary;

/// What the tasks of a call share.
template <class T>
struct call {
  call(const context_options& given_options, const rowwise_job& given_job)
      : options(given_options),
        job(given_job),
        copies(job.p.column_stride != 1 || job.q.column_stride != 1 ? 2 * thread_count(options)
                                                                    : 0) {
    measure::visit_sum(job.measure, [&]<class Measure>(Measure chosen) {
      sum_terms = [chosen](auto&&... arguments) { rowwise::sum_terms(chosen, arguments...); };
      if constexpr (measure::has_chain_rule<Measure>) {
        part_of_row = [chosen](auto&&... arguments) {
          return measure::part_of_row(chosen, arguments...);
        };
      }
    });
  }

  void write(std::int64_t row, const saved_row& found) const {
    set_value(job.out, row, 0, found.result);
    if (job.saved.data != nullptr) job.saved[row] = found;
  }

  const context_options& options;
  const rowwise_job& job;
  // What depends on the measure, so that the rest is compiled once.
  std::function<void(row_loader<T>& p, row_loader<T>& q, upcoming next_p, upcoming next_q, T* sums)>
      sum_terms;
  std::function<double(const measure::chunk_shares&, double sum)> part_of_row;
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
      : p(shared.job.p_format, shared.facts.logs.any()),
        own_q(shared.job.q_format, shared.facts.logs.any()),
        q(shared.job.has_one_input() ? p : own_q),
        q_block(&q == &p ? p_block : own_q_block_),
        call_(shared),
        copies_(shared.copies.empty() ? nullptr : &shared.copies[2 * worker]) {}

  void open(std::int64_t row, std::int64_t rows, std::int64_t bin, std::int64_t bins) {
    p_block.open(call_.job.p.block(row, rows, bin, bins), copies_);
    if (&q != &p)
      q_block.open(call_.job.q.block(row, rows, bin, bins), copies_ + (copies_ ? 1 : 0));
  }

  void read(std::int64_t row, int rows) {
    p.read(p_block.tile(row, rows));
    if (&q != &p) q.read(q_block.tile(row, rows));
  }

  void read(std::int64_t row, const chunk_summary& whole, std::pair<T, T> least) {
    p.read(p_block.tile(row, 1), whole.p, least.first);
    if (&q != &p) q.read(q_block.tile(row, 1), whole.q, least.second);
  }

  /// The tile that will be read next starts at that row and bin of the block.
  void sum_terms(std::int64_t row, std::int64_t bin, T* sums) {
    const upcoming next_p = p_block.at(row, bin), next_q = q_block.at(row, bin);
    if (!measure::is_kl_of_logits(call_.job) || p.has_empty_row() || q.has_empty_row())
      return call_.sum_terms(p, q, next_p, next_q, sums);
    const bool reversed = call_.job.measure.index != measure::list::position_of<measure::kl>;
    sum_logit_terms(reversed ? q : p, reversed ? p : q, next_p, next_q, sums);
  }

  /// For a measure that `defers`: the total of the exponents of the one row that has just been
  /// read.
  row_total total_exponents() {
    p.encode();
    if (&q != &p) q.encode();
    return rowwise::total_exponents(measure::deferring(call_.job.measure), p, q);
  }

  row_loader<T> p, own_q;
  row_loader<T>& q;
  input_block<T> p_block;
  input_block<T>& q_block;

 private:
  input_block<T> own_q_block_;
  call<T>& call_;
  large_array<T>* copies_;
};

}  // namespace kullback::cpu::KULLBACK_ISA::rowwise
