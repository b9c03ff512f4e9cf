#pragma once

#include "kernels/cuda/device.hpp"
#include "kernels/interface/rowwise.hpp"
#include "kernels/measures/chain_rule.hpp"

// The row-wise kernels' launches. Every view and pointer here is of device memory.

namespace kullback::cuda::rowwise {

inline constexpr int block_threads = 256;
/// What a block holds of each input: 64 bytes a thread.
template <class T>
inline constexpr int tile_values = block_threads * 64 / sizeof(T);

constexpr std::int64_t ceil_div(std::int64_t a, std::int64_t b) { return (a + b - 1) / b; }

/// Where kernels note the lowest bad row of p and of q.
struct bad_rows {
  static constexpr unsigned long long none = ~0ULL;
  unsigned long long* lowest;  ///< Two of them.
  std::int64_t first_row;      ///< The number, in the whole job, of the launch's first row.
};

/// What is kept of some rows that are each longer than a tile.
struct chunked_rows {
  std::int64_t rows;
  std::int64_t chunks_per_row;
  int chunk_bins;
  measure::chunk_summary* chunks;
  // The rest serves measures that have no chain rule.
  measure::chunk_summary* totals;  ///< One per row.
  unsigned* arrivals;              ///< One per row, and one more for tickets; zero at first.
};

/// Which passes to make over chunks.
enum class passes { chained, totals, terms, totals_then_terms };

template <class T>
struct launch {
  /// The whole job, for rows of at most `tile_values` bins.
  static void short_rows(const device& gpu, const rowwise_job<T>& job, bad_rows bad);
  /// Summarises the chunks of `job`: whole rows, or part of one row from `first_chunk` on.
  static void chunks(const device& gpu, const rowwise_job<T>& job, const chunked_rows& rows,
                     std::int64_t first_chunk, passes wanted);
  /// Writes `job.out` from the summaries.
  static void finish(const device& gpu, const rowwise_job<T>& job, const chunked_rows& rows,
                     bad_rows bad);
  static void gather(const device& gpu, vector_view<const T> source, T* target);
};

}  // namespace kullback::cuda::rowwise
