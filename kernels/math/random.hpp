#pragma once

#include <Random123/philox.h>

#include <cstdint>

#include "kernels/math/portable.hpp"

namespace kullback::math {

/// Random numbers by their position, from Philox (Salmon et al., 2011). Any thread of any back end
/// gets the same ones, in whatever order it asks.
struct random_numbers {
  static constexpr int per_block = 4;

  std::uint64_t seed;
  std::uint64_t stream;  ///< Tells apart the data sets that share a seed.

  struct block {
    std::uint32_t bits[per_block];
    /// Strictly between 0 and 1.
    KULLBACK_HD double uniform(int index) const { return (bits[index] + 0.5) * 0x1p-32; }
  };

  KULLBACK_HD block at(std::uint32_t draw, std::uint32_t index) const {
    const philox4x32_ctr_t made =
        philox4x32_R(philox4x32_rounds, {{draw, index, low(stream), low(stream >> 32)}},
                     {{low(seed), low(seed >> 32)}});
    return {{made.v[0], made.v[1], made.v[2], made.v[3]}};
  }

 private:
  KULLBACK_HD static std::uint32_t low(std::uint64_t bits) {
    return static_cast<std::uint32_t>(bits);
  }
};

}  // namespace kullback::math
