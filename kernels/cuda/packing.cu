#include "kernels/cuda/packing.hpp"
#include "support/rounding.hpp"

#include <algorithm>
#include <bit>

namespace kullback::cuda {
namespace {

constexpr int threads = 256, values_per_thread = 8, tile_values = threads * values_per_thread;
/// The values that fill the banks of shared memory once.
template <class T>
constexpr int across_banks = 128 / sizeof(T);

/// Mapping: a block for each tile, which it reads down the columns and writes along the rows. Tiles
///          are as high as a cache line, or as there are rows.
/// Bound:   memory.
template <class T>
__global__ void __launch_bounds__(threads)
    turn_tiles(matrix_view<const T> source, T* target, std::int64_t pitch, int log2_height,
               unsigned tiles_down) {
  __shared__ T tile[tile_values + across_banks<T>];
  const int height = 1 << log2_height, width = tile_values >> log2_height;
  // The padding sends the columns that a warp writes to different banks.
  const int tile_pitch = width + (across_banks<T> >> log2_height);
  const std::int64_t top = std::int64_t{blockIdx.x % tiles_down} * height;
  const std::int64_t left = std::int64_t{blockIdx.x / tiles_down} * width;
  const int rows = std::min<std::int64_t>(height, source.rows - top);
  const int columns = std::min<std::int64_t>(width, source.columns - left);

  const int own_row = threadIdx.x & (height - 1), step = threads >> log2_height;
  const T* next = &source(top + own_row, left + (threadIdx.x >> log2_height));
  T values[values_per_thread];
#pragma unroll
  for (int at = 0; at < values_per_thread; ++at, next += step * source.column_stride) {
    const int column = (threadIdx.x >> log2_height) + at * step;
    values[at] = own_row < rows && column < columns ? __ldcs(next) : 0;
  }
#pragma unroll
  for (int at = 0; at < values_per_thread; ++at)
    tile[own_row * tile_pitch + (threadIdx.x >> log2_height) + at * step] = values[at];
  __syncthreads();

  T* const corner = target + top * pitch + left;
#pragma unroll
  for (int at = 0; at < values_per_thread; ++at) {
    const int index = threadIdx.x + at * threads;
    const int row = (index << log2_height) / tile_values, column = index & (width - 1);
    if (row < rows && column < columns)
      corner[row * pitch + column] = tile[row * tile_pitch + column];
  }
}

}  // namespace

any_input pack_rows(const device& gpu, const any_input& source, void* target, std::int64_t pitch) {
  const unsigned height =
      std::bit_ceil<unsigned>(std::min<std::int64_t>(source.rows, 128 / size_of(source.type)));
  const unsigned width = tile_values / height;
  const unsigned down = ceil_div(source.rows, height);
  const unsigned across = ceil_div(source.columns, width);
  visit_size(source.type, [&]<class Bits>(Bits) {
    turn_tiles<<<down * across, threads, 0, gpu.stream()>>>(
        source.as<const Bits>(), static_cast<Bits*>(target), pitch, std::countr_zero(height), down);
  });
  check_launch("packing rows");
  return {source.type, target,
          matrix_view<char>{{}, source.rows, source.columns, pitch, 1, gpu.ordinal()}};
}

}  // namespace kullback::cuda
