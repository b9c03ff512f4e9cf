#include "kernels/cpu/bin_terms.hpp"

#include "kernels/cpu/simd/pairs/measure_kernels.hpp"

namespace kullback::cpu::KULLBACK_ISA {
namespace {

using namespace pairs;

/// Shares out a result that is not the sum of the terms: in proportion to them, or equally among
/// those that overflow.
void share_out(std::span<double> terms, double result) {
  if (std::ranges::any_of(terms, [](double term) { return std::isinf(term); })) {
    for (double& term : terms) term = std::isinf(term) ? 1 : 0;
  }
  const double largest = std::ranges::max(terms);
  double total = 0;
  for (double& term : terms) total += term = term > 0 ? term / largest : 0;
  for (double& term : terms) term = term > 0 ? term / total * result : 0;
}

}  // namespace

void write_terms(const terms_job& job) {
  using V = pack<double>;
  const context_options serial{.threads = 1};
  const auto kernels = measure_kernels<double>::of(job.measure);
  const auto finish = measure::finisher::of(job);
  const normalised_rows<double> p(serial, "p", job.p, job.p_format, kernels.logs);
  const normalised_rows<double> q(serial, "q", job.q, job.q_format, kernels.logs);
  const std::int64_t bins = job.out.columns;
  std::vector<double> terms(round_up(bins, lanes<double>));
  for (std::int64_t row = 0; row < job.out.rows; ++row) {
    const double *of_p = p.row(p.rows == 1 ? 0 : row), *of_q = q.row(q.rows == 1 ? 0 : row);
    visit_sum(job.measure, [&](auto summed) {
      for (std::int64_t bin = 0; bin < bins; bin += lanes<double>) {
        const V term = stored_term(summed, V::load(of_p + bin), V::load(of_q + bin));
        (max(term, 0) * finish.unit).store(&terms[bin]);
      }
    });
    if (kernels.defers) {
      const double sum = kernels.sum_with_logs(of_p, of_q, bins);
      share_out(std::span(terms).first(bins), kernels.result(finish, sum, of_p, of_q, bins));
    }
    for (std::int64_t bin = 0; bin < bins; ++bin) job.out(row, bin) = terms[bin];
  }
}

}  // namespace kullback::cpu::KULLBACK_ISA
