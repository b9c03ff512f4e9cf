#include "kernels/cuda/models/sum_kernel.cuh"

void kullback::cuda::sum_any_cells(const device& gpu, const score_tile& tile, double* sums) {
  family::list::visit(tile.job.scoring.family, sum_launch<false>{gpu, tile, sums});
}
