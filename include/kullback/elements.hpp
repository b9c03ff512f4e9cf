#pragma once

#include <cstdint>
#include <type_traits>

#include "kullback/view.hpp"

namespace kullback {

/// The bits of the 16-bit floating types, laid out as CUDA's `__half` and `__nv_bfloat16`.
struct float16 {
  std::uint16_t bits;
};
struct bfloat16 {
  std::uint16_t bits;
};

/// The types that are read in place. `bool` counts as `uint8`.
enum class element : std::uint8_t {
  uint8,
  uint16,
  uint32,
  uint64,
  int8,
  int16,
  int32,
  int64,
  bfloat16,
  float16,
  float32,
  float64,
};

constexpr int size_of(element type) {
  return type == element::bfloat16 ? 2 : 1 << static_cast<int>(type) % 4;
}

template <class T>
constexpr element element_of() {
  if constexpr (std::is_same_v<T, bfloat16>) {
    return element::bfloat16;
  } else {
    static_assert((std::is_arithmetic_v<T> || std::is_same_v<T, float16>)&&sizeof(T) <= 8);
    const int first = !std::is_integral_v<T> ? 8 : std::is_signed_v<T> ? 4 : 0;
    return static_cast<element>(first + (sizeof(T) == 8 ? 3 : sizeof(T) / 2));
  }
}

/// A `matrix_view` whose type is known only at run time. Any view converts to one, a vector as a
/// column. `Void` is `void` or `const void`.
template <class Void>
struct untyped_view {
  Void* data = nullptr;
  element type = element::float64;
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int64_t row_stride = 0;
  std::int64_t column_stride = 1;
  int device = host_memory;

  constexpr untyped_view() = default;
  /// Elements from `first` on, with the sizes, strides and device of the view `layout`.
  template <class Layout>
  constexpr untyped_view(element stored, Void* first, const Layout& layout)
      : data(first),
        type(stored),
        rows(layout.rows),
        columns(layout.columns),
        row_stride(layout.row_stride),
        column_stride(layout.column_stride),
        device(layout.device) {}
  template <class T, class = std::enable_if_t<std::is_convertible_v<T*, Void*>>>
  constexpr untyped_view(matrix_view<T> view)
      : untyped_view(element_of<std::remove_const_t<T>>(), view.data, view) {}
  template <class T, class = std::enable_if_t<std::is_convertible_v<T*, Void*>>>
  constexpr untyped_view(vector_view<T> view)
      : untyped_view(matrix_view<T>{view.data, view.size, 1, view.stride, 1, view.device}) {}
  template <class Other, class = std::enable_if_t<std::is_convertible_v<Other*, Void*>>>
  constexpr untyped_view(untyped_view<Other> view) : untyped_view(view.type, view.data, view) {}

  /// The same memory as elements of T, which must be of the type's size.
  template <class T>
  constexpr matrix_view<T> as() const {
    return {static_cast<T*>(data), rows, columns, row_stride, column_stride, device};
  }
  constexpr Void* address(std::int64_t row, std::int64_t column) const {
    using byte = std::conditional_t<std::is_const_v<Void>, const char, char>;
    return static_cast<byte*>(data) + (row * row_stride + column * column_stride) * size_of(type);
  }
  constexpr untyped_view block(std::int64_t first_row, std::int64_t row_count,
                               std::int64_t first_column, std::int64_t column_count) const {
    untyped_view part(type, address(first_row, first_column), *this);
    part.rows = row_count;
    part.columns = column_count;
    return part;
  }
  constexpr untyped_view slice(std::int64_t first_row, std::int64_t count) const {
    return block(first_row, count, 0, columns);
  }
};

using any_input = untyped_view<const void>;
using any_output = untyped_view<void>;

}  // namespace kullback
