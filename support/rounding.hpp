#pragma once

#include <cstdint>

namespace kullback {

/// How many pieces of a positive `size` cover a `total` that is not negative.
constexpr std::int64_t ceil_div(std::int64_t total, std::int64_t size) {
  return (total + size - 1) / size;
}

constexpr std::int64_t round_up(std::int64_t total, std::int64_t size) {
  return ceil_div(total, size) * size;
}

}  // namespace kullback
