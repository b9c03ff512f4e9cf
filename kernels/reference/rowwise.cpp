#include "kernels/progress.hpp"
#include "kernels/reference/formulas.hpp"
#include "kernels/reference/kernels.hpp"

namespace kullback::reference {
namespace {

class reference_rowwise final : public rowwise_kernels {
 public:
  explicit reference_rowwise(const context_options& options) : options_(options) {}

  void run(const rowwise_job<float>& job) override { compare(job); }
  void run(const rowwise_job<double>& job) override { compare(job); }

 private:
  template <class T>
  void compare(const rowwise_job<T>& job) const {
    job.check_on_host();
    const formula& measure = formula_of(job.measure);
    const std::int64_t rows_per_report = 1 + 100'000 / job.p.columns;
    for (std::int64_t row = 0; row < job.out.size; ++row) {
      const histogram<T> p(job.p.row(row), job.format), q(job.q.row(row), job.format);
      job.out[row] = static_cast<T>(measure(p, q, job.units_per_nat).value);
      if ((row + 1) % rows_per_report == 0) report_progress(options_, row + 1, job.out.size);
    }
  }

  const context_options& options_;
};

}  // namespace

std::unique_ptr<rowwise_kernels> make_rowwise_kernels(const context_options& options) {
  return std::make_unique<reference_rowwise>(options);
}

}  // namespace kullback::reference
