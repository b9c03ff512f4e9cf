#pragma once

#include <cstdint>

// The thresholds of the CPU's work on histograms. They may change speed and the last bits of a
// result, but never whether it is within bounds.

namespace kullback::cpu::tuning {

/// A tile of one input, which fits the first-level cache beside the other's.
inline constexpr int tile_bytes = 16 << 10, tile_rows = 256;
/// The rows of a column-major block that are copied together fill two cache lines. With one, an
/// unaligned column would be fetched twice.
inline constexpr int band_bytes = 128;
/// Enough to even out the load.
inline constexpr int tasks_per_thread = 4;

/// Of each input: about 50 microseconds of work, and a copy that fits the second-level cache.
inline constexpr std::int64_t rowwise_task_bytes = 1 << 18;
/// Longer rows are shared among threads, so that a call still answers to `progress`.
inline constexpr std::int64_t rowwise_task_bins = 1 << 22;
/// From here on, `kl` of logits repays merging each row in double precision.
inline constexpr std::int64_t least_chunked_logits = 512;
/// A piece of each input and one of a gradient fit the first-level cache.
inline constexpr int gradient_piece_bytes = 4 << 10;
/// The gradient of a longer row is shared among threads.
inline constexpr std::int64_t gradient_task_bins = 1 << 19;

/// The values that a task loads or expands for pairs: about a millisecond of work.
inline constexpr std::int64_t loading_task_values = 1 << 18;
/// With fewer rows on a side of a matrix, or fewer queries, the rows are read in place.
inline constexpr std::int64_t least_tiled_rows = 4;

/// A task of direct sums takes a strip of columns for each time that a row goes into this.
inline constexpr std::int64_t direct_task_bins = 4096;
/// With fewer bins, many rows lie close together, and a product would be recomputed in large part.
inline constexpr std::int64_t least_product_bins = 4;
/// A product's task has at least this many terms.
inline constexpr std::int64_t product_task_terms = 1 << 22;
/// The features of its columns fill a third of a second-level cache. Tall tasks repay making them.
inline constexpr std::int64_t product_feature_bytes = 400 << 10, most_product_strips = 32;
inline constexpr std::int64_t least_product_rows = 256;
/// It may be the first to touch its rows of the output, which delays progress reports. So they
/// take at most this much, though the limit on rows stays within the range below.
inline constexpr std::int64_t product_output_bytes = 128 << 20;
inline constexpr std::int64_t least_product_row_limit = 1024, most_product_rows = 8192;

/// A search of a few queries loads this much of the database at a time, and reads it from cache.
inline constexpr std::int64_t streamed_block_bytes = 1 << 17;
/// A task's queries share a second-level cache and a tenth of a second.
inline constexpr std::int64_t search_task_bytes = 1 << 19, search_task_terms = 1LL << 33;
/// The least work for which a part of the database goes to a thread of its own.
inline constexpr std::int64_t search_part_terms = 1 << 20;
/// For a large k, one part in this many is searched first, for a limit.
inline constexpr std::int64_t search_sample_parts = 16;
/// A longer list of neighbours is sorted in batches.
inline constexpr std::int64_t longest_heap = 48;
/// Among so many rows of a database, one that makes up a hundredth of it shows three times.
inline constexpr std::int64_t rows_tried_for_copies = 512;
/// Fewer rows of a database are scored without a filter.
inline constexpr std::int64_t least_filtered_rows = 16;
/// The filter's block of rows stays in the first-level cache while the queries pass.
inline constexpr std::int64_t filter_block_words = 4096;
/// So many pairs that pass the filter wait, while this much of each one's row is fetched.
inline constexpr int waiting_pairs = 24, prefetched_bytes = 1024;
/// A smaller database does not repay a trial of bytes, and takes them for this many features.
inline constexpr std::int64_t least_trial_rows = 10'000, most_untried_features = 512;

}  // namespace kullback::cpu::tuning
