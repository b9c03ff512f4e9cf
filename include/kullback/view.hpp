#pragma once

#include <cstdint>
#include <type_traits>

namespace kullback {

/// The `device` of a view of ordinary memory. Any other value is a CUDA device's ordinal.
inline constexpr int host_memory = -1;

/// Borrowed elements. The stride counts elements and may be zero or negative.
template <class T>
struct vector_view {
  T* data = nullptr;
  std::int64_t size = 0;
  std::int64_t stride = 1;
  int device = host_memory;

  constexpr T& operator[](std::int64_t index) const { return data[index * stride]; }
  template <class Const, class = std::enable_if_t<std::is_same_v<Const, const T>>>
  constexpr operator vector_view<Const>() const {
    return {data, size, stride, device};
  }
};

/// A borrowed matrix, row-major unless strides say otherwise. A histogram is a row.
template <class T>
struct matrix_view {
  T* data = nullptr;
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int64_t row_stride = columns;
  std::int64_t column_stride = 1;
  int device = host_memory;

  constexpr T& operator()(std::int64_t row, std::int64_t column) const {
    return data[row * row_stride + column * column_stride];
  }
  constexpr vector_view<T> row(std::int64_t index) const {
    return {data + index * row_stride, columns, column_stride, device};
  }
  constexpr matrix_view slice(std::int64_t first_row, std::int64_t count) const {
    return {data + first_row * row_stride, count, columns, row_stride, column_stride, device};
  }
  template <class Const, class = std::enable_if_t<std::is_same_v<Const, const T>>>
  constexpr operator matrix_view<Const>() const {
    return {data, rows, columns, row_stride, column_stride, device};
  }
};

}  // namespace kullback
