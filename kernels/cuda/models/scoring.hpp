#pragma once

#include "kernels/cuda/device.hpp"
#include "kernels/interface/models.hpp"

namespace kullback::cuda {

/// `groups` runs of `width` candidates, each run against one data set. All memory is the device's.
struct score_tile {
  sweep_job job;
  std::int64_t groups = 0, width = 0;
  /// In a sweep, group g is data set first_set + g, and all groups have the same candidates.
  std::int64_t first_set = 0, first_candidate = 0;
  /// In a fit, each group has its own candidates, and its data set here, or -1 once it is done.
  const std::int64_t* sets = nullptr;
  /// How many threads share a candidate's cells.
  std::int64_t parts = 1;

  KULLBACK_HD std::int64_t items() const { return groups * width; }
  KULLBACK_HD std::int64_t set_of(std::int64_t item) const {
    return sets != nullptr ? sets[item / width] : first_set + item / width;
  }
  KULLBACK_HD std::int64_t candidate_of(std::int64_t item) const {
    return sets != nullptr ? item : first_candidate + item % width;
  }
  KULLBACK_HD family::values theta_of(std::int64_t item) const {
    return job.grid(candidate_of(item), job.scoring.parameters, job.scoring.alternative);
  }
};

inline unsigned block_threads(const device& gpu) {
  return static_cast<unsigned>(gpu.tuned().model_block_threads);
}
inline unsigned blocks_for(const device& gpu, std::int64_t threads) {
  return static_cast<unsigned>((threads + block_threads(gpu) - 1) / block_threads(gpu));
}

#ifdef __CUDACC__
__device__ inline std::int64_t thread_index() {
  return std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
}
#endif

/// Enqueue sums[item * parts + part]. The first takes only untruncated points, the second any data.
void sum_points(const device& gpu, const score_tile& tile, double* sums);
void sum_any_cells(const device& gpu, const score_tile& tile, double* sums);

}  // namespace kullback::cuda
