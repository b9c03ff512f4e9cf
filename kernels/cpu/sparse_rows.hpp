#pragma once

#include <span>
#include <vector>

#include "kernels/sparse/forms.hpp"
#include "kernels/sparse_input.hpp"
#include "kullback/context.hpp"
#include "support/large_array.hpp"

// Sparse rows as the CPU holds them: normalised, and in an inverted index.

namespace kullback::cpu {

/// One of the rows that `weights` holds, normalised in place.
sparse::row normalise_row(canonical_rows& weights, std::int64_t index, sparse::smoothing rule);

/// An argument's rows, checked and normalised.
class sparse_rows {
 public:
  sparse_rows(const context_options& options, std::string_view argument, const any_rows& source,
              sparse::smoothing rule);

  std::int64_t size() const { return std::ssize(rows_); }
  const sparse::row& operator[](std::int64_t index) const { return rows_[index]; }
  std::span<const sparse::row> all() const { return rows_; }

 private:
  std::vector<canonical_rows> storage_;
  std::vector<sparse::row> rows_;
};

/// The distinct masses of some rows, and how many entries have each.
struct mass_levels {
  std::vector<double> masses, counts;
  std::vector<std::int64_t> starts = {0};

  void append(const sparse::row& row);
};

/// A row as the side p.
struct sparse_query {
  sparse_query(const sparse::pair_form& form, const sparse::row& given);

  sparse::row row;
  std::vector<double> features[2];
  sparse::row_figures figures;
  mass_levels levels;
};

/// An inverted index of a block of rows, few enough that a sum for each stays in the cache.
class posting_block {
 public:
  /// The rows that hold one bin. If they are many, the bin is dense: it has a feature for every
  /// row, which is 0 for the others.
  struct posting_list {
    std::int64_t bin = -1;
    std::uint64_t first : 47 = 0;
    std::uint64_t is_dense : 1 = 0;
    std::uint64_t count : 16 = 0;
  };
  /// `width` is a multiple of this, and as many elements may be read beyond any array.
  static constexpr int padding = 64;

  posting_block() = default;
  posting_block(const sparse::pair_form& form, std::span<const sparse::row> rows,
                std::int64_t first_row);

  const posting_list& find(std::int64_t bin) const { return lists_[place_of(bin)]; }
  void prefetch(std::int64_t bin) const { __builtin_prefetch(&lists_[home_of(bin)]); }
  /// Of the form's type.
  template <class T>
  const T* features(int which) const {
    return reinterpret_cast<const T*>(features_[which].data());
  }
  /// Where a row's feature stands, from a dense bin's `first` on. All the dense features of each
  /// `padding` rows lie together.
  std::int64_t dense_offset(int row) const {
    return row / padding * dense_bins * padding + row % padding;
  }
  const std::uint16_t* row_numbers() const { return row_numbers_.data(); }
  const double* figures(int which) const { return &figures_[std::int64_t{which} * width]; }

  std::int64_t first_row = 0, longest_row = 0;
  int rows = 0, width = 0;
  std::int64_t dense_bins = 0;
  /// For the method of levels.
  mass_levels levels;
  std::vector<double> backgrounds;

 private:
  std::size_t home_of(std::int64_t bin) const {
    if (has_every_bin_) return bin;
    __extension__ using wide = unsigned __int128;
    return wide{sparse::fibonacci_hash(bin)} * lists_.size() >> 64;
  }
  std::size_t place_of(std::int64_t bin) const {
    std::size_t place = home_of(bin);
    while (!has_every_bin_ && lists_[place].bin != bin && lists_[place].bin >= 0)
      place = place + 1 == lists_.size() ? 0 : place + 1;
    return place;
  }
  std::int64_t lay_out(const sparse::pair_form& form, std::span<const sparse::row> given);

  std::vector<posting_list> lists_;  ///< A hash table, unless it can have a place for every bin.
  bool has_every_bin_ = false;
  large_array<std::uint16_t> row_numbers_;
  large_array<char> features_[2];
  std::vector<double> figures_;
};

std::vector<posting_block> index_rows(const context_options& options, const sparse::pair_form& form,
                                      const sparse_rows& rows);

}  // namespace kullback::cpu
