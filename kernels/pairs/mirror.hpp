#pragma once

#include <algorithm>

#include "kullback/view.hpp"

namespace kullback::pairs {

inline constexpr std::int64_t mirror_band_rows = 32;

/// Fills one band of rows of a square matrix, left of the diagonal, from the entries above it.
/// `first_column` is that of a band.
template <class T>
void mirror_band(matrix_view<T> out, std::int64_t band, std::int64_t first_column = 0) {
  constexpr std::int64_t size = mirror_band_rows;
  const std::int64_t top = band * size;
  const std::int64_t height = std::min(size, out.rows - top);
  // Through a buffer, since a column of a large matrix can fall in one set of the cache.
  T block[size][size];
  for (std::int64_t left = first_column; left <= top; left += size) {
    const std::int64_t width = std::min(size, out.rows - left);
    for (std::int64_t j = 0; j < width; ++j) {
      for (std::int64_t i = 0; i < height; ++i) block[i][j] = out(left + j, top + i);
    }
    for (std::int64_t i = 0; i < height; ++i) {
      for (std::int64_t j = 0; j < (left == top ? i : width); ++j)
        out(top + i, left + j) = block[i][j];
    }
  }
}

}  // namespace kullback::pairs
