#pragma once

#include "kernels/cpu/simd/rowwise/dense_copy.hpp"
#include "kernels/cpu/simd/rowwise/terms.hpp"
#include "kernels/interface/rowwise.hpp"
#include "kernels/measures/list.hpp"

namespace kullback::cpu::KULLBACK_ISA::rowwise {

using measure::chunk_summary;

/// Of each input: about 50 microseconds of work, and a copy that fits the second-level cache.
inline constexpr std::int64_t bytes_per_task = 1 << 18;

constexpr std::int64_t ceil_div(std::int64_t a, std::int64_t b) { return (a + b - 1) / b; }

/// What depends on the measure, so that the rest is compiled once.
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

/// A block of both arguments, and the tiles that go through it. An entropy's argument is read once.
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

  void read(std::int64_t row, const chunk_summary& whole, std::pair<T, T> least) {
    p.read(p_block_.slice(row, 1), whole.p, least.first);
    if (&q != &p) q.read(q_block_.slice(row, 1), whole.q, least.second);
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

}  // namespace kullback::cpu::KULLBACK_ISA::rowwise
