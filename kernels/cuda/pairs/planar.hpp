#pragma once

#include <cstring>

#include "kernels/cuda/device.hpp"
#include "kernels/math/scalar.hpp"

namespace kullback::cuda::pairs {

/// Structs of whole 16-byte parts, with each part in a plane of its own, so that a warp reads or
/// writes neighbouring structs in whole sectors.
template <class Struct>
struct planar {
  static constexpr int parts = sizeof(Struct) / sizeof(int4);
  static_assert(sizeof(Struct) % sizeof(int4) == 0);

  int4* first;
  std::int64_t plane;

  static planar in(buffer& memory, std::int64_t count) {
    return {memory.reserve<int4>(parts * count), count};
  }
  KULLBACK_HD planar operator+(std::int64_t index) const { return {first + index, plane}; }

  KULLBACK_HD Struct operator[](std::int64_t index) const {
    int4 read[parts];
    for (int part = 0; part < parts; ++part) read[part] = first[part * plane + index];
    Struct whole;
    memcpy(&whole, read, sizeof(whole));
    return whole;
  }
  KULLBACK_HD void write(std::int64_t index, const Struct& whole) const {
    int4 written[parts];
    memcpy(written, &whole, sizeof(whole));
    for (int part = 0; part < parts; ++part) first[part * plane + index] = written[part];
  }
};

}  // namespace kullback::cuda::pairs
