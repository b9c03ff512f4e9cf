#pragma once

// Include this first, since it decides where the logarithm finds its table.
#define KULLBACK_STAGED_TABLES

#include "kernels/cuda/models/scoring.hpp"
#include "kernels/families/list.hpp"
#include "kernels/models/score.hpp"

namespace kullback::cuda {

/// Smaller blocks leave each thread more registers, where it would otherwise spill.
template <class Family, cell_kinds kinds>
inline constexpr unsigned largest_sum_block = kinds == cell_kinds::truncation_too ||
                                                      (kinds != cell_kinds::points &&
                                                       Family::support.discrete)
                                                  ? largest_model_block / 2
                                                  : largest_model_block;

/// sums[place * parts + part] = the item's terms, summed over that part of its data set's cells.
///
/// Mapping: a thread per candidate and part. With many candidates there is one part, and a warp
///          reads each cell once for 32 of them; with few, the parts fill the card. A part is a
///          contiguous run, so that each mass follows from the one before.
/// Bound:   float64 arithmetic. A cell is one 32-byte sector and costs a logarithm or more.
/// Order:   fixed by the job's shape and the card; a rerun gives the same bits.
template <class Family, cell_kinds kinds>
__global__ void __launch_bounds__((largest_sum_block<Family, kinds>), 1)
    sum_kernel(const __grid_constant__ score_tile tile, double* sums) {
  const std::int64_t thread = thread_index(), threads = tile.places() * tile.parts;
  if (thread - threadIdx.x >= threads) return;
  math::gpu::stage_tables();
  if (thread >= threads) return;
  const unsigned item = tile.item_at(unsigned(thread) / unsigned(tile.parts));
  const cell_set& data = tile.job.data.sets[tile.set_of(item)];
  cell_run run = run_of(tile.job.data, data, unsigned(thread) % unsigned(tile.parts), tile.parts);
  if (tile.skips_points) run.points_end = run.points;
  sums[thread] = data.cells() == 0 ? 0
                                   : sum_cells<Family, kinds>(tile.job.scoring.measure, data, run,
                                                              tile.theta_of<Family>(item));
}

template <cell_kinds kinds>
struct sum_launch {
  const device& gpu;
  const score_tile& tile;
  double* sums;

  template <class Family>
  void operator()(Family) const {
    const unsigned threads = std::min(block_threads(gpu), largest_sum_block<Family, kinds>);
    sum_kernel<Family, kinds>
        <<<blocks_for(tile.items() * tile.parts, threads), threads, 0, gpu.stream()>>>(tile, sums);
    check_launch("summing over cells");
  }
};

}  // namespace kullback::cuda
