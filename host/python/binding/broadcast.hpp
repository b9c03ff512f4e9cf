#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "host/python/binding/arrays.hpp"
#include "host/python/binding/session.hpp"
#include "kullback/elements.hpp"

namespace kullback::python {

/// An array of rows, of any type. It comes as anything that has DLPack or a buffer, as None, or as
/// the quicker (address, element, shape, strides, device, owner).
class row_array {
 public:
  /// `row_axis`, counted from the end, runs along a row. With 0 a row is one element.
  row_array(nb::handle array, int row_axis);
  row_array(const input& array, int row_axis) : given_(true) { take(array, row_axis); }

  bool is_given() const { return given_; }
  /// Of the other axes.
  int axes() const { return axes_; }
  /// The size and stride of one of those, counted back from 1. One that is absent or has a single
  /// entry repeats.
  std::pair<std::int64_t, std::int64_t> axis(int back) const;
  /// Rows that lie `stride` apart from the element `start` on, or an empty view.
  any_output rows(std::int64_t start, std::int64_t count, std::int64_t stride) const;

 private:
  static constexpr int most_axes = 64;  // As in NumPy.
  void take(const input& array, int row_axis);
  void add_axis(bool is_row, std::int64_t size, std::int64_t stride);

  input owner_;
  any_output row_;
  bool given_;
  int axes_ = 0;
  std::int64_t sizes_[most_axes], strides_[most_axes];
};

/// Walks arrays that broadcast to the first as the fewest strided matrices, so that none is copied.
class broadcast_walk {
 public:
  explicit broadcast_walk(std::span<const row_array> arrays);

  std::int64_t blocks() const;
  /// Makes that block the current one.
  void go_to(std::int64_t block);
  any_output rows_of(std::size_t array) const;
  /// The place in C order, among all rows, of one of the block's.
  std::int64_t flat_index(std::int64_t row) const {
    return start_.back() + row * inner_.strides.back();
  }

 private:
  using offsets = std::array<std::int64_t, 7>;  // For each array, and last for the flat index.
  struct dimension {
    std::int64_t size = 1;
    offsets strides = {};
  };

  std::span<const row_array> arrays_;
  dimension inner_;
  std::vector<dimension> outer_;  // Fastest first.
  offsets start_ = {};
};

/// Calls `compute(context, walk)` on each block of rows. The row of a fault becomes a flat index.
template <class Compute>
void for_each_block(std::span<const row_array> arrays, const placement& where,
                    const Compute& compute) {
  broadcast_walk walk(arrays);
  try {
    borrowed_session(where)->run(where, [&](context& engine) {
      for (std::int64_t block = 0, blocks = walk.blocks(); block < blocks; ++block) {
        if (block > 0 && !engine.options().progress(1)) throw cancelled();
        walk.go_to(block);
        compute(engine, walk);
      }
    });
  } catch (invalid_input& error) {
    if (error.row >= 0) error.row = walk.flat_index(error.row);
    throw;
  }
}

}  // namespace kullback::python
