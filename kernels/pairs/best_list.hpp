#pragma once

#include "kernels/pairs/centred_product.hpp"
#include "kullback/nearest.hpp"

namespace kullback::pairs {

template <class T>
struct ranked_row {
  T value;  ///< The result, by which rows are ranked.
  T sum;    ///< The sum of terms behind it, which lower bounds are held against.
  std::int64_t row;

  KULLBACK_HD static ranked_row none() { return {T(math::infinity), T(math::infinity), INT64_MAX}; }
  KULLBACK_HD bool operator<(const ranked_row& other) const {
    // Without a branch, since a heap compares at random.
    return (value < other.value) | ((value == other.value) & (row < other.row));
  }
};

/// A pair whose lower bound exceeds this cannot beat or tie a computed sum. It allows for the
/// errors of the sums, and for filters that work in float.
template <class T>
KULLBACK_HD T passing_limit(T sum) {
  return sum * T(1 + 2e-5) + T(math::is_single<T> ? 0x1p-60 : 0x1p-110);
}

/// A list takes about this many offers, or sorts this many entries, between chances to cancel.
inline constexpr std::int64_t entries_per_step = 1 << 13;

/// The k best finite rows of one query, in a borrowed heap with the worst on top.
/// Its contents do not depend on the order of the offers.
template <class T>
struct best_list {
  ranked_row<T>* entries;  ///< Begin as `none()`.
  std::int64_t k;

  KULLBACK_HD const ranked_row<T>& worst() const { return entries[0]; }
  KULLBACK_HD bool admits(const ranked_row<T>& offered) const {
    return offered < worst() && offered.value < T(math::infinity);
  }
  KULLBACK_HD void offer(ranked_row<T> offered) const {
    if (admits(offered)) sink(offered, k);
  }

  /// One step of a heapsort, for an `unsorted` of k, k - `entries_per_step` and so on. The last
  /// writes the list in rising order, which uses it up.
  KULLBACK_HD void sort_step(std::int64_t unsorted, neighbours<T> out, std::int64_t query,
                             std::int64_t left_out) const {
    for (std::int64_t size = unsorted - 1; size > 0; --size) {
      if (size < unsorted - entries_per_step) return;
      const ranked_row<T> last = entries[size];
      entries[size] = entries[0];
      sink(last, size);
    }
    if (unsorted <= entries_per_step) write_sorted(out, query, left_out);
  }

  /// Infinite pairs fill any places left. They are the lowest rows that are neither in the list nor
  /// `left_out`.
  KULLBACK_HD void write_sorted(neighbours<T> out, std::int64_t query,
                                std::int64_t left_out) const {
    // Each sum, never negative before, now marks whether the row of that rank is taken.
    std::int64_t place = 0;
    for (; place < k && entries[place].value < T(math::infinity); ++place) {
      const std::int64_t row = entries[place].row;
      out.values(query, place) = entries[place].value;
      out.indices(query, place) = row;
      if (const std::int64_t rank = row - (row > left_out); rank < k) entries[rank].sum = -1;
    }
    for (std::int64_t rank = 0; place < k; ++rank) {
      if (entries[rank].sum < 0) continue;
      out.values(query, place) = T(math::infinity);
      out.indices(query, place++) = rank + (rank >= left_out);
    }
  }

 private:
  KULLBACK_HD void sink(ranked_row<T> moved, std::int64_t size) const {
    std::int64_t hole = 0;
    for (std::int64_t child = 1; child < size; child = 2 * hole + 1) {
      child += child + 1 < size && entries[child] < entries[child + 1];
      if (!(moved < entries[child])) break;
      entries[hole] = entries[child];
      hole = child;
    }
    entries[hole] = moved;
  }
};

/// The row that a query leaves out of its search: its own, or one that no database has.
KULLBACK_HD std::int64_t left_out_by(std::int64_t query, bool searches_itself) {
  return searches_itself ? query : INT64_MAX;
}

/// Turns a sum from a direct form into a lower bound.
inline constexpr double direct_sum_share = 1 - 2e-4;

}  // namespace kullback::pairs
