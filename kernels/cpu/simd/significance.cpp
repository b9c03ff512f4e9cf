// A vector's lanes are the team that tests a pair, and each thread takes its own pairs.

#include <vector>

#include "kernels/bad_counts.hpp"
#include "kernels/cpu/simd/kernels.hpp"
#include "kernels/cpu/threads.hpp"
#include "kernels/math/simd.hpp"
// After simd.hpp, whose operations it calls.
#include "kernels/significance/test.hpp"

namespace kullback::cpu::KULLBACK_ISA {
namespace {

/// Its rows must be contiguous, and padded with zeros to a whole vector.
struct vector_team {
  using V = math::pack<double>;
  static constexpr int size = V::lanes;

  KULLBACK_HD static int first_lane() { return 0; }
  KULLBACK_HD static V lanes_of(const double* numbers) { return V::load(numbers); }
  KULLBACK_HD static V load(vector_view<const double> row, std::int64_t first) {
    return V::load(row.data + first);
  }
  KULLBACK_HD static double sum(V values) { return sum_of_lanes(values); }
  KULLBACK_HD static std::uint32_t ballot(V::mask mask) {
    std::uint8_t bits[8] = {};
    math::hn::StoreMaskBits(V::tag(), mask.raw, bits);
    return bits[0];
  }
};

class cpu_significance final : public significance_kernels {
 public:
  explicit cpu_significance(const context_options& options) : options_(options) {}

  void test(const significance_job& job) override {
    constexpr std::int64_t bins_per_task = 1024;
    const std::int64_t bins = job.p.columns, pitch = round_up(bins, vector_team::size);
    const auto rules = counts_test::test_rules::of(job);
    const std::int64_t per_task = ceil_div(bins_per_task, std::max<std::int64_t>(bins, 16));
    parallel_runs(options_, job.p.rows, per_task, [&](std::int64_t first, std::int64_t end) {
      std::vector<double> padded(2 * pitch);
      double *const p = padded.data(), *const q = p + pitch;
      for (std::int64_t row = first; row < end; ++row) {
        for (std::int64_t bin = 0; bin < bins; ++bin) {
          p[bin] = job.p(row, bin);
          q[bin] = job.q(row, bin);
        }
        const auto result = counts_test::test_pair(vector_team(), {p, bins}, {q, bins}, rules);
        if (result.bad_side >= 0) {
          check_counts("p", job.p, false);
          check_counts("q", job.q, job.model);
          refuse_changing_input();
        }
        job.noise_floor[row] = result.noise_floor;
        job.lower[row] = result.lower;
        job.p_value[row] = result.p_value;
      }
    });
  }

 private:
  const context_options& options_;
};

}  // namespace

std::unique_ptr<significance_kernels> make_significance_kernels(const context_options& options) {
  return std::make_unique<cpu_significance>(options);
}

}  // namespace kullback::cpu::KULLBACK_ISA
