#pragma once

#include "kernels/cpu/simd/loader/convert.hpp"
#include "kernels/cpu/simd/loader/tile_shape.hpp"
#include "support/large_array.hpp"

namespace kullback::cpu::KULLBACK_ISA::rowwise {

/// Where the next tile's strips lie. Fetching them during this tile's arithmetic is what lets
/// memory and arithmetic overlap. The addresses are never read, and may be past the input's end.
struct upcoming {
  std::uintptr_t start;
  std::uintptr_t pitch;

  KULLBACK_HD void advance() { start += pitch; }
  KULLBACK_HD void fetch(std::size_t byte) const {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    __builtin_prefetch(reinterpret_cast<const void*>(start + byte), 0, 3);
  }
};

/// Many tiles of one argument, which it gives out in the computed type. Another stored type is
/// converted a tile at a time, in the first-level cache.
template <class T>
class input_block {
 public:
  /// Whether a block is copied whole, so that a column-major input is read in long runs. A loader
  /// gathers rows that are narrower than a vector itself.
  static bool is_copied(const any_input& rows) {
    return rows.column_stride != 1 && (rows.columns >= lanes<T> || rows.type != element_of<T>());
  }

  /// `memory` is used only if the block `is_copied`.
  KULLBACK_HD void open(const any_input& block, large_array<T>* memory) {
    block_ = is_copied(block) ? dense_copy(block, *memory) : block;
  }

  const any_input& stored() const { return block_; }

  /// It lasts until the next call.
  KULLBACK_HD matrix_view<const T> tile(std::int64_t row, std::int64_t rows) {
    if (block_.type == element_of<T>()) return block_.as<const T>().slice(row, rows);
    const bool repeats = block_.row_stride == 0;
    copy_densely<T>(block_.slice(row, repeats ? 1 : rows), {converted_, rows, block_.columns});
    return {converted_, rows, block_.columns, repeats ? 0 : block_.columns};
  }

  /// The tile that starts at that row and bin.
  upcoming at(std::int64_t row, std::int64_t bin) const {
    const auto start = reinterpret_cast<std::uintptr_t>(block_.data);
    if (block_.column_stride != 1) return {start, 0};
    const std::uintptr_t size = size_of(block_.type), pitch = block_.row_stride * size;
    return {start + row * pitch + bin * size, block_.columns < lanes<T> ? pitch * lanes<T> : pitch};
  }

 private:
  __attribute__((noinline)) static any_input dense_copy(any_input block, large_array<T>& memory) {
    const bool repeats = block.row_stride == 0;
    // An odd number of vectors from row to row keeps a column out of one cache set.
    const std::int64_t pitch = (vectors_in<T>(block.columns) | 1) * lanes<T>;
    const std::int64_t rows = repeats ? 1 : block.rows;
    const matrix_view<T> copy{memory.reserve(rows * pitch), rows, block.columns, pitch};
    copy_densely(block.slice(0, rows), copy);
    return matrix_view<T>{copy.data, block.rows, block.columns, repeats ? 0 : pitch};
  }

  alignas(64) T converted_[tile_shape<T>::most_values];
  any_input block_;
};

}  // namespace kullback::cpu::KULLBACK_ISA::rowwise
