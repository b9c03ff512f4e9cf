#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "host/python/binding/arrays.hpp"

namespace kullback::python {

/// An array of histograms, and its axis of bins counted from the end.
using histogram_array = std::tuple<input, int>;

/// Walks two arrays of histograms that broadcast together as the fewest strided matrices, so that
/// neither is copied. The result is in C order.
class broadcast_walk {
 public:
  enum operand : std::uint8_t { p, q, result };
  using offsets = std::array<std::int64_t, 3>;

  broadcast_walk(const histogram_array& left, const histogram_array& right);

  std::int64_t blocks() const;
  /// Where a block starts in each operand, in elements.
  offsets start(std::int64_t block) const;
  std::int64_t rows() const { return inner_.size; }
  std::int64_t row_stride(operand which) const { return inner_.strides[which]; }

 private:
  struct dimension {
    std::int64_t size = 1;
    offsets strides = {0, 0, 1};
  };

  dimension inner_;
  std::vector<dimension> outer_;  // Fastest first.
};

}  // namespace kullback::python
