#pragma once

#include "kernels/cuda/loader/tile_shape.hpp"
#include "kernels/cuda/packing.hpp"
#include "kernels/interface/histograms.hpp"
#include "kernels/measures/chain_rule.hpp"
#include "kernels/measures/logit_kl.hpp"

// The row-wise kernels' launches. Every view and pointer here is of device memory.
//
// A row that is longer than a tile is cut into segments, each of which goes to a block, which
// takes its chunks in turn. A row of one segment needs no scratch memory.

namespace kullback::cuda::rowwise {

/// Where kernels note the lowest bad row of p and of q, if anywhere.
struct bad_rows {
  static constexpr unsigned long long none = ~0ULL;
  unsigned long long* lowest = nullptr;  ///< Two of them.
  std::int64_t first_row = 0;  ///< The number, in the whole job, of the launch's first row.
};

/// The summaries of some rows' segments. They are merged in a tree, whose levels follow one another
/// in memory.
struct segmented_rows {
  static constexpr int merged_at_once = 32;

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
  segmented_rows above() const {
    return {rows, ceil_div(per_row, merged_at_once), summaries + rows * per_row};
  }
};

/// What a pass over a row finds.
enum class pass {
  chained,  ///< Each chunk's totals, and the sum under them.
  totals,
  terms,      ///< The sum under the whole row's totals.
  exponents,  ///< Their total in the place of p's, for a measure that `defers`.
};

/// The segments of one launch: of whole rows, or of the same part of each.
struct segment_range {
  segmented_rows all;  ///< Without summaries, a block makes every pass and writes the result.
  std::int64_t segment_bins;
  std::int64_t first_segment;
  unsigned per_row;
  pass first_pass;
  const measure::chunk_summary* totals = nullptr;  ///< Of each row, for a first pass of terms.
  /// If given, a row's blocks exchange their totals and go on to the terms. A count for each row.
  unsigned* arrivals = nullptr;

  static segment_range whole_rows(const rowwise_job& job) {
    const bool chains = measure::measure_facts::of(job.measure).chains;
    return {{job.p.rows, 1, nullptr}, job.p.columns, 0, 1, chains ? pass::chained : pass::totals};
  }
};

inline bool is_entropy(const rowwise_job& job) {
  return job.has_one_input() &&
         job.measure.index == measure::list::position_of<measure::cross_entropy>;
}

/// The largest vocabularies are one segment, so that their bits are the same checked or not.
inline constexpr std::int64_t logit_segment_bins = 1 << 18;

/// Whether `launch_logits` takes the job, which is of whole rows of `bins` bins or else of parts.
template <class T>
bool takes_logit_kernel(const rowwise_job& job, std::int64_t bins, bool whole_rows) {
  if (sizeof(T) != 4 || bins <= 16 * logits_per_thread || !job.p_format.logits ||
      !job.q_format.logits || !fits_float32(job.p.type) || !fits_float32(job.q.type))
    return false;
  return measure::is_kl_of_logits(job) || is_entropy(job) ||
         (whole_rows && !measure::measure_facts::of(job.measure).logs.any());
}
void launch_logits(const device& gpu, const rowwise_job& job, const segment_range& range,
                   bad_rows bad);

/// Returns one summary for each row, and writes the results unless `job.out` is empty.
const measure::chunk_summary* launch_merge(const device& gpu, const rowwise_job& job,
                                           segmented_rows rows, bad_rows bad);

template <class T>
struct launch {
  /// The whole job, for rows that fit a tile.
  static void short_rows(const device& gpu, const rowwise_job& job, bad_rows bad);
  static void segments(const device& gpu, const rowwise_job& job, const segment_range& range,
                       bad_rows bad);
  /// Finds totals and then sums in one read of whole rows. Returns false, having done nothing, if
  /// the card cannot hold a row.
  static bool held_segments(const device& gpu, const rowwise_job& job, segment_range range,
                            buffer& arrivals);
  /// Writes the stored masses of some rows, adjacently. Those may be where they are read from. Only
  /// the first of `bad.lowest` is used.
  static void store(const device& gpu, measure_choice measure, matrix_view<const T> rows,
                    row_format format, T* masses, buffer& summaries, bad_rows bad);
};

template <class T>
void launch_gradient(const device& gpu, const gradient_job& job);

/// A segment that is enough to repay merging its chunks, and short enough to share a long row out.
inline constexpr std::int64_t usual_segment_bins = 1 << 15;

}  // namespace kullback::cuda::rowwise
