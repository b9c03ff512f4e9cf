#include "kernels/cuda/significance/launch.hpp"
#include "kernels/cuda/threads.cuh"
#include "kernels/significance/test.hpp"
#include "support/rounding.hpp"

namespace kullback::cuda {
namespace {

constexpr int block_size = 128;

struct warp_team {
  using V = double;
  static constexpr int size = warp_size;

  __device__ static int first_lane() { return lane_index(); }
  __device__ static double lanes_of(const double* numbers) { return *numbers; }
  __device__ static double load(vector_view<const double> row, std::int64_t first) {
    return first + first_lane() < row.size ? row[first + first_lane()] : 0;
  }
  __device__ static double sum(double value) { return warp_sum(value); }
  __device__ static std::uint32_t ballot(bool mask) { return __ballot_sync(~0U, mask); }
};

/// Mapping: a warp for each pair. Its threads share the bins, and then any tables that must be
///          drawn, so a pair that needs many draws holds up no other.
/// Bound:   float64 arithmetic.
__global__ void __launch_bounds__(block_size)
    test_kernel(significance_job job, counts_test::test_rules rules, std::int64_t first_row,
                unsigned long long* lowest_bad) {
  const std::int64_t row = warp_index();
  if (row >= job.p.rows) return;
  const auto result = counts_test::test_pair(warp_team(), job.p.row(row), job.q.row(row), rules);
  if (warp_team::first_lane() != 0) return;
  if (result.bad_side >= 0) atomicMin(lowest_bad + result.bad_side, first_row + row);
  job.noise_floor[row] = result.noise_floor;
  job.lower[row] = result.lower;
  job.p_value[row] = result.p_value;
}

}  // namespace

void launch_tests(const device& gpu, const significance_job& job, std::int64_t first_row,
                  unsigned long long* lowest_bad) {
  const auto blocks = static_cast<unsigned>(ceil_div(job.p.rows * warp_team::size, block_size));
  test_kernel<<<blocks, block_size, 0, gpu.stream()>>>(job, counts_test::test_rules::of(job),
                                                       first_row, lowest_bad);
  check_launch("testing pairs of counts");
}

}  // namespace kullback::cuda
