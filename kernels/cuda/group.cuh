#pragma once

#include "kernels/measures/chain_rule.hpp"

namespace kullback::cuda {

/// A power of two of neighbouring threads that share a row. All of a block's threads must make the
/// same calls. Each reduction is a fixed tree, so a rerun gives the same bits.
class group {
 public:
  __device__ explicit group(int log2_size) : log2_size_(log2_size) {}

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

 private:
  template <class T, class Combine>
  __device__ static T butterfly(T value, int width, Combine combine) {
#pragma unroll
    for (int step = 1; step < 32; step *= 2) {
      if (step >= width) break;
      value = combine(value, __shfl_xor_sync(~0U, value, step));
    }
    return value;
  }

  template <class T, class Combine>
  __device__ T reduce(T value, Combine combine) {
    value = butterfly(value, size(), combine);
    if (size() <= 32) return value;
    // Two sets of slots, used in turn, save a barrier.
    __shared__ T of_warp[2][32];
    turn_ ^= 1;
    const int warps = size() / 32;
    if (threadIdx.x % 32 == 0) of_warp[turn_][threadIdx.x / 32] = value;
    __syncthreads();
    return butterfly(of_warp[turn_][index() * warps + (threadIdx.x & (warps - 1))], warps, combine);
  }

  int log2_size_;
  int turn_ = 0;
};

/// The total of the parts of a row that a group's threads hold. A spare thread holds zeros.
__device__ inline measure::row_total merged(group& threads, measure::row_total own, bool logits) {
  const double shift = threads.max(own.needed_shift());
  return {threads.sum(own.sum_at(shift, logits)), shift};
}

}  // namespace kullback::cuda
