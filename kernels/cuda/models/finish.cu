#include "kernels/cuda/models/steps.hpp"
#include "kernels/families/list.hpp"
#include "kernels/models/score.hpp"

namespace kullback::cuda {
namespace {

/// Mapping: a thread per candidate. For a family that scores from moments this is the whole sweep.
template <class Family>
__global__ void __launch_bounds__(model_tuning::block_threads, model_tuning::least_blocks)
    finish_kernel(const __grid_constant__ score_tile tile, const double* sums, std::int64_t parts,
                  double* out) {
  const std::int64_t item = thread_index();
  if (item >= tile.items()) return;
  const std::int64_t set = tile.set_of(item);
  if (set < 0) return;

  const sweep_job& job = tile.job;
  double result = 0;
  for (std::int64_t part = 0; part < parts; ++part) result += sums[item * parts + part];
  if (!job.shared_sums.empty()) {
    const axis_view shared = job.shared_axis(set);
    result = shared.table[shared.index_of(tile.candidate_of(item))];
  }
  if (!job.sums_only) {
    result =
        job.units_per_nat * finish_cells<Family>(job.scoring.measure, job.data.sets.data()[set],
                                                 tile.theta_of(item), result);
  }
  out[item] = result;
}

}  // namespace

void finish(const device& gpu, const score_tile& tile, const double* sums, std::int64_t parts,
            double* out) {
  family::list::visit(tile.job.scoring.family, [&]<class Family>(Family) {
    finish_kernel<Family>
        <<<blocks_for(tile.items()), model_tuning::block_threads, 0, gpu.stream()>>>(tile, sums,
                                                                                     parts, out);
  });
  check_launch("finishing divergences");
}

}  // namespace kullback::cuda
