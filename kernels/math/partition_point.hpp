#pragma once

#include <cstdint>

#include "kernels/math/portable.hpp"

namespace kullback::math {

/// The first index below `size` at which `before` fails, or `size`. It holds up to there.
template <class Before>
KULLBACK_HD std::int64_t partition_point(std::int64_t size, Before before) {
  std::int64_t first = 0;
  while (first < size) {
    const std::int64_t middle = first + (size - first) / 2;
    if (before(middle)) {
      first = middle + 1;
    } else {
      size = middle;
    }
  }
  return first;
}

}  // namespace kullback::math
