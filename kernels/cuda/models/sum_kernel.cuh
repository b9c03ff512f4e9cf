#pragma once

#include "kernels/cuda/models/scoring.hpp"
#include "kernels/families/list.hpp"
#include "kernels/models/score.hpp"

namespace kullback::cuda {

/// sums[item * parts + part] = the item's terms, summed over that part of its data set's cells.
///
/// Mapping: a thread per candidate and part. With many candidates there is one part, and a warp
///          reads each cell once for 32 of them; with few, the parts fill the card. A part is a
///          contiguous run, so that each mass follows from the one before.
/// Bound:   float64 arithmetic. A cell is one 32-byte sector and costs a logarithm or more.
/// Order:   fixed by the job's shape and the card; a rerun gives the same bits.
template <class Family, bool only_points>
__global__ void __launch_bounds__(largest_model_block, 1)
    sum_kernel(const __grid_constant__ score_tile tile, double* sums) {
  const std::int64_t thread = thread_index(), item = thread / tile.parts;
  if (item >= tile.items()) return;
  const std::int64_t set = tile.set_of(item);
  if (set < 0) return;
  const cell_set& data = tile.job.data.sets.data()[set];
  const cell_run run = run_of(tile.job.data, data, thread % tile.parts, tile.parts);
  sums[thread] =
      sum_cells<Family, only_points>(tile.job.scoring.measure, data, run, tile.theta_of(item));
}

template <bool only_points>
struct sum_launch {
  const device& gpu;
  const score_tile& tile;
  double* sums;

  template <class Family>
  void operator()(Family) const {
    sum_kernel<Family, only_points>
        <<<blocks_for(gpu, tile.items() * tile.parts), block_threads(gpu), 0, gpu.stream()>>>(tile,
                                                                                              sums);
    check_launch("summing over cells");
  }
};

}  // namespace kullback::cuda
