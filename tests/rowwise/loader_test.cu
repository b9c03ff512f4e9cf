#include <gmock/gmock.h>

#include <numeric>

#include "kernels/cuda/loader/row_part.cuh"
#include "tests/support/backend_test.hpp"

namespace kullback::cuda {
namespace {

__global__ void load_rows(matrix_view<const std::uint8_t> rows, copy_plan plan, tile_layout layout,
                          float* masses) {
  __shared__ quad<float> quads[2048];
  float* staged = quads[0].values;
  stage(staged, rows, plan, layout);
  await_tiles();
  group threads(layout.log2_group);
  const int row = layout.row_of(threads.index());
  row_part<float, std::uint8_t> part(threads, staged + row * layout.pitch, rows.row(row), {});
  part.normalise(threads, nullptr, true);
  part.encode(false);
  __syncthreads();
  for (int bin = threads.rank(); bin < rows.columns; bin += threads.size())
    masses[row * rows.columns + bin] = staged[row * layout.pitch + bin];
}

using RowLoaderOnDevice = testing::BackendTest;

TEST_F(RowLoaderOnDevice, ReadsAStoredTypeOtherThanTheComputedOne) {
  for (const int bins : {3, 40}) {
    const tile_layout layout = tile_layout::of(tile_shape<float>({}), bins, false);
    std::uint8_t* counts = nullptr;
    float* masses = nullptr;
    ASSERT_EQ(cudaMallocManaged(&counts, layout.rows * bins), cudaSuccess);
    ASSERT_EQ(cudaMallocManaged(&masses, layout.rows * bins * sizeof(float)), cudaSuccess);
    std::iota(counts, counts + layout.rows * bins, 0);
    const matrix_view<const std::uint8_t> rows{counts, layout.rows, bins};
    load_rows<<<1, layout.rows << layout.log2_group>>>(rows, copy_plan::of<float>(rows, layout),
                                                       layout, masses);
    ASSERT_EQ(cudaDeviceSynchronize(), cudaSuccess);
    for (int at = 0; at < layout.rows * bins; ++at) {
      const std::uint8_t* row = counts + at / bins * bins;
      EXPECT_FLOAT_EQ(masses[at], counts[at] / std::accumulate(row, row + bins, 0.0F));
    }
    cudaFree(counts);
    cudaFree(masses);
  }
}

}  // namespace
}  // namespace kullback::cuda
