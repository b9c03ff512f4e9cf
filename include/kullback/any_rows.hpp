#pragma once

#include <cstdint>
#include <type_traits>

#include "kullback/elements.hpp"

namespace kullback {

/// Borrowed rows in compressed sparse row form. Row i has the entries from row_starts[i] up to
/// row_starts[i + 1], each a bin in `indices` and a weight in `values`. Indices may be unsorted,
/// and the weights of one that repeats add up. `Index` is an integer of 32 or 64 bits.
template <class T, class Index = std::int32_t>
struct csr_view {
  const T* values = nullptr;
  const Index* indices = nullptr;
  const Index* row_starts = nullptr;  ///< One more than there are rows.
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int64_t entries = 0;  ///< The length of `values` and of `indices`.
  int device = host_memory;
};

/// Rows of any type, sparse or dense. Any `csr_view` converts to one.
struct any_rows {
  any_input values;  ///< A column of the entries, or the dense matrix.
  bool is_sparse = false;
  element index_type = element::int64;
  const void* indices = nullptr;
  const void* row_starts = nullptr;
  std::int64_t rows = 0;
  std::int64_t columns = 0;

  template <class T, class Index>
  constexpr any_rows(csr_view<T, Index> view)
      : values(vector_view<const T>{view.values, view.entries, 1, view.device}),
        is_sparse(true),
        index_type(element_of<Index>()),
        indices(view.indices),
        row_starts(view.row_starts),
        rows(view.rows),
        columns(view.columns) {
    static_assert(std::is_integral_v<Index> && sizeof(Index) >= 4);
  }
  /// Dense rows, to compare with sparse ones.
  constexpr explicit any_rows(any_input dense)
      : values(dense), rows(dense.rows), columns(dense.columns) {}

  constexpr int device() const { return values.device; }
  constexpr any_rows slice(std::int64_t first_row, std::int64_t count) const {
    if (!is_sparse) return any_rows(values.slice(first_row, count));
    any_rows part = *this;
    part.row_starts = static_cast<const char*>(row_starts) + first_row * size_of(index_type);
    part.rows = count;
    return part;
  }
};

}  // namespace kullback
