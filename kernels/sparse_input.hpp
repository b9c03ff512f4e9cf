#pragma once

#include <algorithm>
#include <cstring>
#include <functional>
#include <numeric>
#include <string>
#include <vector>

#include "kernels/bad_input.hpp"
#include "kullback/any_rows.hpp"

// Reads sparse rows as the caller gave them, and finds what is wrong with them for every back end.

namespace kullback {

/// An element of `indices` or `row_starts`. One of 2^63 or more comes back negative.
KULLBACK_HD std::int64_t index_at(const any_rows& rows, const void* indices, std::int64_t at) {
  if (rows.index_type == element::int32) return static_cast<const std::int32_t*>(indices)[at];
  if (rows.index_type == element::uint32) return static_cast<const std::uint32_t*>(indices)[at];
  return static_cast<const std::int64_t*>(indices)[at];
}

KULLBACK_HD bool is_weight(double value) { return value >= 0 && value < math::infinity; }

/// Rows in host memory, with rising bins and weights that are positive.
class canonical_rows {
 public:
  std::vector<std::int64_t> starts = {0}, bins;
  std::vector<double> weights;

  std::int64_t rows() const { return std::ssize(starts) - 1; }
  void clear() {
    starts.resize(1);
    bins.clear();
    weights.clear();
  }
  csr_view<double, std::int64_t> view(std::int64_t columns) const {
    return {weights.data(), bins.data(), starts.data(), rows(), columns, std::ssize(bins)};
  }

  /// Adds the rows from `first` to `end`. Throws `invalid_input` for one that is not a histogram.
  void append(std::string_view argument, const any_rows& source, std::int64_t first,
              std::int64_t end, double pseudocount);

 private:
  void append_stored(std::string_view argument, const any_rows& source, std::int64_t row);
  void append_dense(const any_input& source, std::int64_t row);
  void add_up_repeats();

  struct entry {
    std::int64_t bin, place;
    double weight;
  };
  std::vector<entry> unsorted_;
};

inline void canonical_rows::append_stored(std::string_view argument, const any_rows& source,
                                          std::int64_t row) {
  using std::to_string;
  const std::int64_t first = index_at(source, source.row_starts, row),
                     end = index_at(source, source.row_starts, row + 1), held = starts.back();
  if (first < 0 || end < first || end > source.values.rows) {
    throw invalid_input(fault{cause::other, std::string(argument), row, -1, 0,
                              "row pointers from " + to_string(first) + " to " + to_string(end),
                              "they must not fall, and must lie from 0 to the number of entries, " +
                                  to_string(source.values.rows)});
  }
  bins.resize(held + end - first);
  weights.resize(bins.size());
  bool rises = true;
  for (std::int64_t at = first, previous = -1; at < end; ++at) {
    const std::int64_t bin = bins[held + at - first] = index_at(source, source.indices, at);
    if (bin < 0 || bin >= source.columns) {
      throw invalid_input(fault{cause::outside_bins, std::string(argument), row, -1,
                                static_cast<double>(bin), "an index of " + to_string(bin),
                                "indices must be from 0 to " + to_string(source.columns - 1)});
    }
    rises &= bin > previous;
    previous = bin;
  }
  visit_element(source.values.type, [&]<class Stored>(Stored) {
    const matrix_view<const Stored> values = source.values.as<const Stored>();
    for (std::int64_t at = first; at < end; ++at)
      weights[held + at - first] = widened<double>(values(at, 0));
  });
  if (!rises) add_up_repeats();
}

inline void canonical_rows::add_up_repeats() {
  const std::int64_t held = starts.back();
  unsorted_.clear();
  for (std::int64_t at = held; at < std::ssize(bins); ++at)
    unsorted_.push_back({bins[at], at, weights[at]});
  std::sort(unsorted_.begin(), unsorted_.end(), [](const entry& a, const entry& b) {
    return a.bin != b.bin ? a.bin < b.bin : a.place < b.place;
  });
  bins.resize(held);
  weights.resize(held);
  for (const entry& each : unsorted_) {
    if (std::ssize(bins) > held && bins.back() == each.bin) {
      weights.back() += each.weight;
    } else {
      bins.push_back(each.bin);
      weights.push_back(each.weight);
    }
  }
}

inline void canonical_rows::append_dense(const any_input& source, std::int64_t row) {
  const std::int64_t size = size_of(source.type), stretch = 64 / size;
  for (std::int64_t first = 0; first < source.columns; first += stretch) {
    const std::int64_t end = std::min(first + stretch, source.columns);
    if (source.column_stride == 1 && end - first == stretch) {
      // Zero has no bit set in any type, so a cache line of them is passed at once.
      const auto* bytes = static_cast<const unsigned char*>(source.address(row, first));
      std::uint64_t words[8];
      std::memcpy(words, bytes, sizeof(words));
      if (std::accumulate(words, words + 8, std::uint64_t{0}, std::bit_or()) == 0) continue;
    }
    visit_element(source.type, [&]<class Stored>(Stored) {
      const vector_view<const Stored> values = source.as<const Stored>().row(row);
      for (std::int64_t bin = first; bin < end; ++bin) {
        if (const auto value = widened<double>(values[bin]); value != 0) {
          bins.push_back(bin);
          weights.push_back(value);
        }
      }
    });
  }
}

inline void canonical_rows::append(std::string_view argument, const any_rows& source,
                                   std::int64_t first, std::int64_t end, double pseudocount) {
  for (std::int64_t row = first; row < end; ++row) {
    source.is_sparse ? append_stored(argument, source, row) : append_dense(source.values, row);
    // The words are those of a dense row, with the value as its own type prints it.
    const auto refuse = [&](std::int64_t bin, double value) {
      const auto narrow = static_cast<float>(value);
      try {
        if (fits_float32(source.values.type)) check_row<float>(argument, row, {&narrow, 1}, {});
        check_row<double>(argument, row, {&value, 1}, {});
      } catch (invalid_input& error) {
        error.bin = bin;
        throw invalid_input(static_cast<const fault&>(error));
      }
    };
    std::int64_t kept = starts.back();
    for (std::int64_t at = kept; at < std::ssize(bins); ++at) {
      if (!is_weight(weights[at])) refuse(bins[at], weights[at]);
      bins[kept] = bins[at];
      weights[kept] = weights[at];
      kept += weights[at] > 0;
    }
    if (kept == starts.back() && pseudocount == 0) refuse(-1, 0);
    bins.resize(kept);
    weights.resize(kept);
    starts.push_back(kept);
  }
}

/// How many values a row has on average, counting every bin of a dense one.
inline std::int64_t mean_length(const any_rows& rows) {
  if (!rows.is_sparse || rows.rows == 0) return rows.is_sparse ? 0 : rows.columns;
  if (rows.device() != host_memory) return rows.values.rows / rows.rows;
  const auto start_of = [&](std::int64_t row) {
    return std::clamp<std::int64_t>(index_at(rows, rows.row_starts, row), 0, rows.values.rows);
  };
  return std::abs(start_of(rows.rows) - start_of(0)) / rows.rows;
}

}  // namespace kullback
