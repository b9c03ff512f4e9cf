#pragma once

#include "kernels/cuda/models/scoring.hpp"

namespace kullback::cuda {

/// One launch's share of a `descent_job`. A descent has a team of `width` * `parts` threads in each
/// of `slices` blocks.
struct descent_launch {
  descent_job job;
  int width = 0, parts = 1, slices = 1;
  int teams = 1;                 ///< In a block; 1 if there are several slices.
  int rounds = 1;                ///< At most; 1 if there are several slices.
  double* slice_sums = nullptr;  ///< `width` for each slice of each descent.
  unsigned* arrivals = nullptr;  ///< For each descent, 0 between launches.
  int* unfinished = nullptr;     ///< Set if a descent has more to ask.
};

void descend(const device& gpu, const descent_launch& launch);

}  // namespace kullback::cuda
