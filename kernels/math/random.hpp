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
    /// The same with 52 bits, of which a block has two.
    KULLBACK_HD double fine(int index) const {
      const std::uint64_t high = index == 0 ? bits[0] : bits[2],
                          low = index == 0 ? bits[1] : bits[3];
      return (static_cast<double>(static_cast<std::int64_t>(high << 20 | low >> 12)) + 0.5) *
             0x1p-52;
    }
  };

  KULLBACK_HD block at(std::uint32_t draw, std::uint32_t index) const {
    const philox4x32_ctr_t made =
        philox4x32_R(philox4x32_rounds, {{draw, index, low(stream), low(stream >> 32)}},
                     {{low(seed), low(seed >> 32)}});
    return {{made.v[0], made.v[1], made.v[2], made.v[3]}};
  }

  static constexpr std::int64_t most_fine = std::int64_t{1} << 33;

  /// Calls take(i, a draw's i-th fine number) from an even `first` up to `end`.
  template <class Take>
  KULLBACK_HD void for_each_fine(std::uint32_t draw, std::int64_t first, std::int64_t end,
                                 Take take) const {
    for (std::int64_t i = first; i < end; i += 2) {
      const block made = at(draw, low(i / 2));
      take(i, made.fine(0));
      if (i + 1 < end) take(i + 1, made.fine(1));
    }
  }

 private:
  KULLBACK_HD static std::uint32_t low(std::uint64_t bits) {
    return static_cast<std::uint32_t>(bits);
  }
};

}  // namespace kullback::math
