#pragma once

#include <algorithm>
#include <bit>

#include "kernels/cuda/tuning.hpp"
#include "support/rounding.hpp"

namespace kullback::cuda {

/// A tile is what a warp holds of each input, in whole rows, or what a block holds of one row.
template <class T>
struct tile_shape {
  int threads;  ///< The most in a block.
  int thread_values;
  int values;  ///< The most of one row.

  // Rows just over a power of two half fill their threads, so the most is somewhat more than that.
  explicit tile_shape(const tuning& tuned)
      : threads(std::min(static_cast<int>(tuned.row_block_threads), largest_row_block)),
        thread_values(static_cast<int>(tuned.row_thread_bytes * 21 / 16 / sizeof(T))),
        values(threads * thread_values) {}

  /// The threads that share a row.
  int group(std::int64_t bins) const {
    return static_cast<int>(
        std::bit_ceil<unsigned>(ceil_div(std::min<std::int64_t>(bins, values), thread_values)));
  }
  int rows(std::int64_t bins) const { return std::max(1, 32 / group(bins)); }
};

/// The length of the fewest equal parts of at most `most` bins, in whole cache lines.
inline std::int64_t equal_parts(std::int64_t bins, std::int64_t most) {
  return round_up(ceil_div(bins, ceil_div(bins, most)), 32);
}

}  // namespace kullback::cuda
