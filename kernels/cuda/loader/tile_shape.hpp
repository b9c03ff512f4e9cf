#pragma once

#include <algorithm>
#include <bit>

#include "kernels/cuda/tuning.hpp"
#include "support/rounding.hpp"

namespace kullback::cuda {

/// What a block holds of each input: whole rows, or one chunk of a longer row.
template <class T>
struct tile_shape {
  int threads;
  int values;

  explicit tile_shape(const tuning& tuned)
      : threads(static_cast<int>(tuned.row_block_threads)),
        values(static_cast<int>(
            std::min(tuned.row_block_threads * tuned.row_thread_bytes, largest_row_tile_bytes) /
            sizeof(T))) {}

  /// The threads that share a row.
  int group(std::int64_t bins) const {
    return static_cast<int>(
        std::bit_ceil<unsigned>(ceil_div(std::min<std::int64_t>(bins, values), values / threads)));
  }
  int rows(std::int64_t bins) const { return threads / group(bins); }
  /// A longer row goes in chunks of equal length, in whole cache lines.
  int chunk_bins(std::int64_t bins) const {
    return static_cast<int>(round_up(ceil_div(bins, ceil_div(bins, values)), 32));
  }
};

}  // namespace kullback::cuda
