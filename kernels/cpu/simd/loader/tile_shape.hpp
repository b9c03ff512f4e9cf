#pragma once

#include "kernels/cpu/simd/transpose.hpp"
#include "kernels/cpu/tuning.hpp"

namespace kullback::cpu::KULLBACK_ISA {

/// How a tile, which is a few rows that fit the first-level cache, is cut into strips.
///
/// A strip is a row. Rows narrower than a vector would leave lanes idle, so they are interleaved:
/// a strip is then a group of rows, one in each lane.
template <class T>
struct tile_shape {
  static constexpr int most_rows = tuning::tile_rows;
  static constexpr int most_values = tuning::tile_bytes / sizeof(T);

  int rows;
  int bins;

  /// Half of what would fit, which leaves the cache room for the next tile to arrive.
  static int rows_for(int bins) {
    const int rows = std::min(most_rows, std::max(1, most_values / 2 / bins));
    return rows < lanes<T> ? rows : rows - rows % lanes<T>;
  }

  bool interleaved() const { return bins < lanes<T>; }
  int strips() const { return interleaved() ? vectors_in<T>(rows) : rows; }
  int length() const { return interleaved() ? bins * lanes<T> : bins; }
  int strip_of(int row) const { return interleaved() ? row / lanes<T> : row; }
  int place_of(int row, int bin) const {
    return interleaved() ? bin * lanes<T> + row % lanes<T> : bin;
  }

  /// Calls body(the vectors in a strip), compiled apart for each count up to `Most`. On so short a
  /// strip, a loop's bookkeeping would take as long as its work.
  template <int Most, int Vectors = 1, class Body>
  KULLBACK_HD void specialise(Body body) const {
    if constexpr (Vectors > Most) {
      body(vectors_in<T>(length()));
    } else {
      vectors_in<T>(length()) == Vectors ? body(Vectors) : specialise<Most, Vectors + 1>(body);
    }
  }

  /// In each lane of a strip, the value for that lane's row.
  KULLBACK_HD pack<T> spread(const T* per_row, int strip) const {
    return interleaved() ? pack<T>::load(per_row + strip * lanes<T>) : pack<T>(per_row[strip]);
  }

  /// Combines the lanes of of_strip(strip), called on each strip in turn, into one value per row.
  /// Real rows' values pad `per_row` to a whole vector.
  template <class Combine, class OfStrip>
  KULLBACK_HD void reduce(T* per_row, Combine combine, OfStrip of_strip) const {
    for (int first = 0; first < rows; first += lanes<T>) {
      pack<T> parts[lanes<T>];
      const int count = interleaved() ? 1 : std::min(lanes<T>, rows - first);
      const int first_strip = strip_of(first);
      for (int part = 0; part < count; ++part) parts[part] = of_strip(first_strip + part);
      if (!interleaved()) {
        for (int part = count; part < lanes<T>; ++part) parts[part] = parts[0];
        parts[0] = fold<lanes<T>>(parts, combine);
      }
      parts[0].store(per_row + first);
    }
  }
};

}  // namespace kullback::cpu::KULLBACK_ISA
