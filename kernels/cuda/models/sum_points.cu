#include "kernels/cuda/models/sum_kernel.cuh"

// A kernel of its own, since without the tail functions it needs far fewer registers.
void kullback::cuda::sum_points(const device& gpu, const score_tile& tile, double* sums) {
  family::list::visit(tile.job.scoring.family, sum_launch<cell_kinds::points>{gpu, tile, sums});
}
