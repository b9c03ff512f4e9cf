// Row-wise work is bound by memory, so it goes tile by tile: one pass checks and totals a tile,
// and a second, from the cache, sums its terms. A row's result depends on that row alone.

#include "kernels/cpu/simd/kernels.hpp"
#include "kernels/cpu/simd/rowwise/long_rows.hpp"
#include "kernels/cpu/simd/rowwise/short_rows.hpp"

namespace kullback::cpu::KULLBACK_ISA {
namespace rowwise {
namespace {

class cpu_rowwise final : public rowwise_kernels {
 public:
  explicit cpu_rowwise(const context_options& options) : options_(options) {}

  void run(const rowwise_job<float>& job) override { compare(job); }
  void run(const rowwise_job<double>& job) override { compare(job); }

 private:
  template <class T>
  void compare(const rowwise_job<T>& job) const {
    call<T> shared(options_, job);
    try {
      if (job.p.columns <= tile_shape<T>::most_values) {
        compare_short_rows(shared);
      } else {
        compare_long_rows(shared);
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
