#pragma once

#include "kernels/cuda/loader/tile_shape.hpp"
#include "kernels/cuda/packing.hpp"
#include "kernels/interface/histograms.hpp"
#include "kernels/measures/chain_rule.hpp"

// The row-wise kernels' launches. Every view and pointer here is of device memory.

namespace kullback::cuda::rowwise {

/// Where kernels note the lowest bad row of p and of q.
struct bad_rows {
  static constexpr unsigned long long none = ~0ULL;
  unsigned long long* lowest;  ///< Two of them.
  std::int64_t first_row;      ///< The number, in the whole job, of the launch's first row.
};

/// The summaries of some rows that are each longer than a tile. They are merged in a tree, whose
/// levels follow one another in memory.
struct chunked_rows {
  static constexpr int merged_at_once = 256;

  std::int64_t rows;
  std::int64_t per_row;
  measure::chunk_summary* summaries;

  /// The summaries in this level and all above it.
  std::int64_t tree_size() const {
    std::int64_t size = per_row;
    for (std::int64_t count = per_row; count > 1; size += count)
      count = ceil_div(count, merged_at_once);
    return rows * size;
  }
  chunked_rows above() const {
    return {rows, ceil_div(per_row, merged_at_once), summaries + rows * per_row};
  }
};

/// The chunks of one launch: of whole rows, or of the same part of each.
struct chunk_range {
  chunked_rows all;
  int chunk_bins;
  std::int64_t first_chunk;
  unsigned per_row;
};

template <class T>
struct launch {
  /// The whole job, for rows that fit a tile.
  static void short_rows(const device& gpu, const rowwise_job<T>& job, bad_rows bad);
  /// Finds each chunk's totals, and with `terms` the sum under them. Given the rows' `totals`, it
  /// finds the sum under those.
  static void chunks(const device& gpu, const rowwise_job<T>& job, const chunk_range& range,
                     const measure::chunk_summary* totals, bool terms);
  /// Finds totals and then sums in one read of whole rows. Returns false, having done nothing, if
  /// the card cannot hold a row.
  static bool held_chunks(const device& gpu, const rowwise_job<T>& job, const chunk_range& range,
                          buffer& arrivals);
  /// Writes the stored masses of `job.p`, which must also be `job.q`, as adjacent rows. Those may
  /// be where they are read from. Only the first of `bad.lowest` is used.
  static void store(const device& gpu, const rowwise_job<T>& job, T* masses, buffer& summaries,
                    bad_rows bad);
  /// Returns one summary for each row, and writes `job.out` unless that is empty.
  static const measure::chunk_summary* merge(const device& gpu, const rowwise_job<T>& job,
                                             chunked_rows rows, bad_rows bad);
};

}  // namespace kullback::cuda::rowwise
