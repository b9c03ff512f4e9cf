#pragma once

#include "kernels/cuda/threads.cuh"

namespace kullback::cuda {

/// A power of two of neighbouring threads that share a row, and at most `Most`. All of a warp's
/// threads must make the same calls, and if a group is larger, all of the block's. Each reduction
/// is a fixed tree, so a rerun gives the same bits.
template <int Most>
class basic_group {
 public:
  __device__ explicit basic_group(int log2_size) : log2_size_(log2_size) {}

  __device__ int log2_size() const { return log2_size_; }
  __device__ int size() const { return 1 << log2_size_; }
  __device__ int rank() const { return threadIdx.x & (size() - 1); }
  __device__ int index() const { return threadIdx.x >> log2_size_; }
  __device__ int per_block() const { return blockDim.x >> log2_size_; }

  template <class T>
  __device__ T sum(T value) {
    return reduce(value, [](T a, T b) { return a + b; });
  }
  template <class T>
  __device__ T max(T value) {
    return reduce(value, [](T a, T b) { return fmax(a, b); });
  }

  /// Among all the threads that must make the same calls.
  __device__ bool any_around(bool value) const {
    return spans_warps() ? __syncthreads_or(value) : __any_sync(all_lanes, value);
  }
  __device__ void synchronize() const { spans_warps() ? __syncthreads() : __syncwarp(); }
  __device__ bool spans_warps() const { return Most > 32 && log2_size_ > 5; }

 private:
  template <class T, class Combine>
  __device__ T reduce(T value, Combine combine) {
    value = butterfly(value, size(), combine);
    if constexpr (Most > 32) {
      if (spans_warps()) return across_warps(value, combine);
    }
    return value;
  }

  template <class T, class Combine>
  __device__ T across_warps(T value, Combine combine) {
    // Two sets of slots, used in turn, save a barrier.
    __shared__ T of_warp[2][32];
    turn_ ^= 1;
    const int warps = size() / 32;
    if (lane_index() == 0) of_warp[turn_][threadIdx.x / 32] = value;
    __syncthreads();
    return butterfly(of_warp[turn_][index() * warps + (threadIdx.x & (warps - 1))], warps, combine);
  }

  int log2_size_;
  int turn_ = 0;
};

using group = basic_group<1024>;
using warp_group = basic_group<32>;

}  // namespace kullback::cuda
