#pragma once

#include <cstdint>

#include "kullback/export.hpp"

namespace kullback {

/// How results compare with the extended-precision reference.
struct verification {
  std::int64_t checked = 0;
  std::int64_t total = 0;
  /// The result whose error is the largest share of its bound: its flat index, error and bound.
  std::int64_t worst_index = 0;
  double error = 0;
  double bound = 0;

  bool passed() const { return error <= bound; }
};

/// Two checks as one, with the error that takes the larger share of its bound.
KULLBACK_API verification combined(const verification& first, const verification& second);

}  // namespace kullback
