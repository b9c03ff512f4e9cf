#include "kernels/cuda/models/scoring.hpp"
#include "kernels/families/list.hpp"
#include "kernels/models/score.hpp"

namespace kullback::cuda {
namespace {

/// Mapping: a thread per candidate. For a family that scores from moments this is the whole sweep.
template <class Family>
__global__ void __launch_bounds__(largest_model_block, 1)
    finish_kernel(const __grid_constant__ score_tile tile, const double* sums, std::int64_t parts,
                  double* out) {
  const std::int64_t place = thread_index();
  if (place >= tile.places()) return;
  const unsigned item = tile.item_at(place);
  const std::int64_t set = tile.set_of(item);
  const sweep_job& job = tile.job;
  if (job.data.sets[set].cells() == 0) {
    out[item] = math::not_a_number;
    return;
  }

  double result = 0;
  for (std::int64_t part = 0; part < parts; ++part) result += sums[place * parts + part];
  const family::values theta = tile.theta_of<Family>(item);
  if (job.shared.given == shared_sums::form::table) {
    const axis_view table = job.shared.table_of(set, job.grid.axes[0]);
    result = table.table[table.index_of(tile.candidate_of(item))];
  } else if (job.shared.known()) {
    result = job.shared.series_at(set, theta[0]);
  }
  if (!job.sums_only) {
    result =
        job.units(finish_cells<Family>(job.scoring.measure, job.data.sets[set], theta, result));
  }
  out[item] = result;
}

}  // namespace

void finish(const device& gpu, const score_tile& tile, const double* sums, std::int64_t parts,
            double* out) {
  family::list::visit(tile.job.scoring.family, [&]<class Family>(Family) {
    finish_kernel<Family><<<blocks_for(gpu, tile.items()), block_threads(gpu), 0, gpu.stream()>>>(
        tile, sums, parts, out);
  });
  check_launch("finishing divergences");
}

}  // namespace kullback::cuda
