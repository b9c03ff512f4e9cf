#pragma once

#include "kernels/cuda/device.hpp"
#include "kernels/cuda/threads.cuh"
#include "support/rounding.hpp"

namespace kullback::cuda {

/// The threads that share a sparse row.
struct whole_warp {
  static constexpr int size = warp_size;
  __device__ static int rank() { return lane_index(); }
  __device__ static double sum(double part) { return warp_sum(part); }
  __device__ static double max(double part) { return warp_max(part); }
};

inline constexpr int sparse_warps = 4, sparse_block = sparse_warps * warp_size;

/// Launches a warp for each item.
template <class... Parameters, class... Arguments>
void launch_warps(const device& gpu, const char* action, std::int64_t items,
                  void (*kernel)(Parameters...), const Arguments&... arguments) {
  if (items == 0) return;
  const auto blocks = static_cast<unsigned>(ceil_div(items, sparse_warps));
  kernel<<<blocks, sparse_block, 0, gpu.stream()>>>(arguments...);
  check_launch(action);
}

}  // namespace kullback::cuda
