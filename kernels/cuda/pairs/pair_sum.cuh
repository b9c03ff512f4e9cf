#pragma once

#include "kernels/cuda/pairs/launch.hpp"
#include "kernels/cuda/threads.cuh"

// The direct sum of one pair of stored rows, and the threads that share it.
namespace kullback::cuda::pairs {

inline constexpr int block_size = 256;

inline unsigned blocks_for(std::int64_t threads) {
  return static_cast<unsigned>(ceil_div(threads, block_size));
}

inline constexpr int largest_team = 512;

/// The threads that share a row or a pair: up to a warp so that loads coalesce, and more for long
/// rows, of which there may be too few to fill the device. It depends on the length alone, so that
/// equal rows get equal sums in inputs of any size.
struct teams {
  int log2_size = 0;

  explicit teams(std::int64_t bins) {
    while (size() < warp_size ? size() < bins : size() < largest_team && 32 * size() < bins)
      ++log2_size;
  }
  int size() const { return 1 << log2_size; }
  unsigned block() const { return std::max(block_size, size()); }
  unsigned blocks(std::int64_t items) const {
    return static_cast<unsigned>(ceil_div(items * size(), block()));
  }
};

/// How many blocks can share a row of this length, each with enough to do.
inline unsigned blocks_per_row(std::int64_t bins) {
  return static_cast<unsigned>(
      std::clamp<std::int64_t>(bins / (32 * largest_team), 1, largest_team));
}

/// One thread's part of a pair's sum: bins `rank`, `rank + team`, ...
template <class T>
__device__ __forceinline__ T partial_sum(const pair_block<T>& block, std::int64_t p_row,
                                         std::int64_t q_row, int rank, int team) {
  const T* p = block.p.row(p_row);
  const T* q = block.q.row(q_row);
  measure::compensated_sum<T> sum;
  visit_sum(block.measure, [&](auto chosen) {
#pragma unroll 2
    for (std::int64_t bin = rank; bin < block.p.bins; bin += team) {
      sum.add(stored_term(chosen, __ldg(p + bin), __ldg(q + bin)));
    }
  });
  return sum.value_or_infinity();
}

/// A pair's sum, by a whole warp and for each of its lanes.
template <class T>
__device__ __forceinline__ T warp_pair_sum(const pair_block<T>& block, std::int64_t p_row,
                                           std::int64_t q_row) {
  return warp_sum(partial_sum(block, p_row, q_row, lane_index(), warp_size));
}

/// The result of a pair whose measure `defers` it, by a whole warp and for each of its lanes.
template <class T>
__device__ __noinline__ T warp_deferred_result(measure_choice chosen, const T* p, const T* q,
                                               std::int64_t bins, double unit) {
  T result = 0;
  visit_sum(chosen, [&](auto summed) {
    if constexpr (decltype(summed)::defers) {
      T peak = -math::infinity;
      for (std::int64_t bin = lane_index(); bin < bins; bin += warp_size)
        peak = math::max(peak, summed.exponent(p[bin], q[bin]));
      peak = warp_max(peak);
      measure::compensated_sum<T> total;
      for (std::int64_t bin = lane_index(); bin < bins; bin += warp_size)
        total.add(summed.scaled(summed.exponent(p[bin], q[bin]), peak));
      result = static_cast<T>(unit * summed.from_exponents(peak, warp_sum(total.value)));
    }
  });
  return result;
}

}  // namespace kullback::cuda::pairs
