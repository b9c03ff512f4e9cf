#include "kernels/cuda/models/sum_kernel.cuh"

void kullback::cuda::sum_truncated(const device& gpu, const score_tile& tile, double* sums) {
  family::list::visit(tile.job.scoring.family,
                      sum_launch<cell_kinds::truncation_too>{gpu, tile, sums});
}
