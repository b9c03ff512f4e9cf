#pragma once

#include <cstdint>

#include "kernels/math/scalar.hpp"

// A thread's place in a launch along x, and what the threads of a warp do together.
namespace kullback::cuda {

inline constexpr int warp_size = 32;
inline constexpr unsigned all_lanes = ~0U;

__device__ inline int lane_index() { return threadIdx.x % warp_size; }
/// These two count through the whole grid.
__device__ inline std::int64_t thread_index() {
  return std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
}
__device__ inline std::int64_t warp_index() { return thread_index() / warp_size; }
/// For a whole warp. The shuffle tells the compiler that its threads agree, so that it makes no
/// second copy of the code for their diverging.
__device__ inline int warp_in_block() { return __shfl_sync(all_lanes, threadIdx.x / warp_size, 0); }

/// For a whole warp: each lane gets the combination of its run of `width` lanes, a power of two.
/// The tree is fixed, so a rerun gives the same bits.
template <class T, class Combine>
__device__ __forceinline__ T butterfly(T value, int width, Combine combine) {
#pragma unroll
  for (int step = 1; step < warp_size; step *= 2) {
    if (step >= width) break;
    value = combine(value, __shfl_xor_sync(all_lanes, value, step));
  }
  return value;
}

template <class T>
__device__ __forceinline__ T warp_sum(T part) {
  return butterfly(part, warp_size, [](T a, T b) { return a + b; });
}

template <class T>
__device__ __forceinline__ T warp_max(T part) {
  return butterfly(part, warp_size, [](T a, T b) { return math::max(a, b); });
}

/// Calls visit(lane, bit) with the whole warp, for each bit that is set in any lane's `pending`.
/// The visitor may clear further bits.
template <class Visit>
__device__ __forceinline__ void take_turns(unsigned& pending, const Visit& visit) {
  while (const unsigned waiting = __ballot_sync(all_lanes, pending != 0)) {
    const int lane = __ffs(waiting) - 1;
    const int bit = __ffs(__shfl_sync(all_lanes, pending, lane)) - 1;
    if (lane == lane_index()) pending &= pending - 1;
    visit(lane, bit);
  }
}

}  // namespace kullback::cuda
