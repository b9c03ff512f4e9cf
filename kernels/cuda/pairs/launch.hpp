#pragma once

#include "kernels/cuda/pairs/operands.hpp"
#include "kernels/cuda/pairs/planar.hpp"
#include "kernels/pairs/best_list.hpp"
#include "kernels/pairs/grouping.hpp"

// The kernels of `pairwise` and `nearest`. Each call enqueues work; every pointer is the device's.

namespace kullback::cuda::pairs {

/// What normalising found, starting from all bits set.
struct row_findings {
  static constexpr unsigned long long unset = ~0ULL;
  unsigned long long lowest_bad_row;
  unsigned long long no_empty_bin;
  unsigned long long no_huge_log;
};

/// A run of rows: adjacent ones, or those in a grouping's slots.
struct row_range {
  std::int64_t first;
  std::int64_t count;
  const std::int64_t* row_in_slot = nullptr;

  KULLBACK_HD std::int64_t operator[](std::int64_t index) const {
    return row_in_slot != nullptr ? row_in_slot[first + index] : first + index;
  }
  row_range part(std::int64_t from, std::int64_t most) const {
    return {first + from, std::min(most, count - from), row_in_slot};
  }
};

/// Some rows of p against some rows of q.
template <class T>
struct pair_block {
  measure_choice measure;
  log_sides logs;
  stored_rows<T> p;
  stored_rows<T> q;
  row_range rows = {};
  row_range columns = {};
};

/// Where a block's finished entries go.
template <class T>
struct block_output {
  matrix_view<T> view;
  bool whole;  ///< Whether the view is of the whole matrix, not of the block alone.
  measure::finisher finish;
  bool upper_only = false;  ///< Entries below the diagonal may be left with any value.

  KULLBACK_HD T& entry(const pair_block<T>& block, std::int64_t i, std::int64_t j) const {
    return view(whole ? block.rows[i] : i, whole ? block.columns.first + j : j);
  }
  KULLBACK_HD void write(const pair_block<T>& block, std::int64_t i, std::int64_t j, T sum) const {
    entry(block, i, j) = finish(sum);
  }
};

/// A row of an exact operand. Its features are the stored ones times `size`.
template <class T>
struct alignas(16) exact_row {
  row_summary<T> summary;
  T size;
};

/// A row of a rough operand.
struct alignas(8) rough_row {
  float offset;
  float size;
};

/// The lists of a block of queries. Each query has `parts` of them, which are merged at the end.
template <class T>
struct search_state {
  ranked_row<T>* lists;
  float* first_limits;
  std::int64_t k;
  std::int64_t parts;
  bool searches_itself;
  measure::finisher finish;
};

/// A block's lower bounds, from a rough product.
struct rough_bounds {
  const void* products;
  std::int64_t pitch;
  const rough_row* rows;
  const rough_row* columns;
  float slack;  ///< The most by which a product can fall short.
};

/// A block's lower bounds, from direct sums.
template <class T>
struct summed_bounds {
  const T* sums;
  std::int64_t pitch;
  bool exact;  ///< Whether the sums hold the tighter bound, and need not be made again.
};

template <class T>
struct row_launch {
  static void mark_empty_bins(const device& gpu, stored_rows<T> rows, std::uint32_t* empty_bins,
                              row_findings* findings);
  /// The sketches of `count` rows at `spread_position`s.
  static void sketch_sample(const device& gpu, stored_rows<T> rows, std::int64_t count,
                            T* sketches);
  static void label(const device& gpu, stored_rows<T> rows, std::span<const cluster<T>> clusters,
                    int* labels);
  static void average(const device& gpu, stored_rows<T> rows, const std::int64_t* row_in_slot,
                      std::span<const grouping::group> groups, planar<centre_bin<T>> centres);
};

/// Writes the features of some rows, and for each an `exact_row` or a `rough_row`.
template <class T>
struct centring {
  measure_choice measure;
  side which;
  stored_rows<T> all;
  row_range rows;
  planar<centre_bin<T>> centre;
  operand_layout layout;
  void* features;
  planar<exact_row<T>> exact_rows;
  rough_row* rough_rows = nullptr;

  void launch(const device& gpu) const;
};

/// The rows whose doubts share a word.
inline constexpr int band_rows = 32;

/// A block of a centred product. Its columns are adjacent, and its summaries begin with its own.
template <class T>
struct product_block : pair_block<T> {
  planar<exact_row<T>> p_rows;
  planar<exact_row<T>> q_rows;
  trust_rule<T> trust;
  block_output<T> out = {};
  std::uint32_t* doubts = nullptr;  ///< A bit for each entry that cannot be trusted.

  KULLBACK_HD std::int64_t pitch() const { return round_up(this->columns.count, 8); }
  KULLBACK_HD std::uint32_t& doubts_of(std::int64_t i, std::int64_t j) const {
    return doubts[i / band_rows * pitch() + j];
  }

  /// Counts the pairs of a sample that would be doubted, with no product.
  void count_doubted(const device& gpu, std::int64_t samples, unsigned* doubted) const;
  /// Replaces the doubted entries by direct sums.
  void sum_doubted(const device& gpu) const;
};

/// Each writes a block's entries and doubts.
void multiply_and_finish(const device& gpu, const product_block<float>& job,
                         const operands& factors);
void finish_products(const device& gpu, const product_block<double>& job, const double* products);

template <class T>
struct matrix_launch {
  /// Blocks that give the same `width`, which is no less than their own, sum a pair to the same
  /// bits.
  static void pair_by_pair(const device& gpu, buffer& scratch, const pair_block<T>& block,
                           std::int64_t width, block_output<T> out);
  /// For a measure with no exact centred form, and adjacent rows of at most `most_centred_bins`.
  static void direct_tiles(const device& gpu, const pair_block<T>& block, block_output<T> out);
  /// Computes the entries that the measure deferred.
  static void fill_deferred(const device& gpu, const pair_block<T>& block, block_output<T> out);
  static void mirror(const device& gpu, matrix_view<T> out);
};

template <class T>
struct search_launch {
  /// Empties the lists. With `labels`, takes a first limit from the group that each query is in.
  static void begin(const device& gpu, const pair_block<T>& block, search_state<T> state,
                    const int* labels, const grouping::group* group_of_label);
  static void sift(const device& gpu, const pair_block<T>& block, search_state<T> state,
                   rough_bounds bounds);
  static void sift(const device& gpu, const pair_block<T>& block, search_state<T> state,
                   summed_bounds<T> bounds);
  /// Merges each query's lists, and takes a `sort_step`. One that needs several has one list.
  static void finish(const device& gpu, row_range queries, search_state<T> state,
                     std::int64_t unsorted, neighbours<T> out);
};

/// Whether rows are long and their pairs too few to fill the device with tiles or lists.
inline bool few_long_pairs(const device& gpu, std::int64_t pairs, std::int64_t bins) {
  return bins > gpu.tuned().pairwise_short_row_bins && pairs < 1024 * gpu.multiprocessors();
}

/// The most pairs in a block, after which progress is reported. A product's term costs under an
/// eighth of a direct one, and leaves few pairs to be summed directly.
template <class T>
std::int64_t pairs_per_report(const device& gpu, std::int64_t bins, bool by_product) {
  return ceil_div(gpu.terms_per_report<T>() * (by_product ? 8 : 1), bins);
}

/// The entries of all the lists that a search holds at once.
inline constexpr std::int64_t most_list_entries = 1 << 21;

/// The columns that a warp sifts at a time.
inline constexpr int sifted_at_once = 256;

}  // namespace kullback::cuda::pairs
