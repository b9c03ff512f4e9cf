#pragma once

#include <algorithm>

#include "kernels/pairs/stored_rows.hpp"

namespace kullback::cuda::pairs {

using namespace kullback::pairs;

/// How features are laid out for cuBLAS, a row after another. Each row is scaled to one norm.
///
/// A split float is a high and a low half. A row of p holds its lows and then its highs, and a row
/// of q the reverse, so the product of whole rows is the correction to the product of the highs.
struct operand_layout {
  enum kind { doubles, split_halves, rough_halves };
  /// cuBLAS may add in any order, so a product of highs takes no more features than this.
  static constexpr std::int64_t longest_run = 256;
  /// How many such products are made before they are added up.
  static constexpr std::int64_t runs_at_once = 8;

  kind format;
  std::int64_t runs;
  std::int64_t depth;  ///< Features in a row, with zeros so that each run is a multiple of 8.

  operand_layout(kind chosen, std::int64_t features)
      : format(chosen),
        runs(chosen == split_halves ? ceil_div(features, longest_run) : 1),
        depth(runs * round_up(ceil_div(features, runs), 8)) {}
  template <class T>
  static operand_layout exact(std::int64_t features) {
    return {math::is_single<T> ? split_halves : doubles, features};
  }

  KULLBACK_HD std::int64_t pitch() const { return format == split_halves ? 2 * depth : depth; }
  std::int64_t row_bytes() const { return pitch() * (format == doubles ? 8 : 2); }
  /// High enough that little underflows, and low enough that no half overflows.
  KULLBACK_HD float norm() const { return format == split_halves ? 0x1p14F : 0x1p7F; }
  /// The blocks of products that are held at once: one for each run, and one for their sum so far.
  std::int64_t planes() const { return std::min(runs, runs_at_once + 1); }
};

/// A block of exact products. For split floats, each is the sum of several planes and a correction.
template <class T>
struct product_block {
  /// Keeps a correction, which is under 2^-10 of the product of the norms, within a half's range.
  static constexpr float correction_scale = 0x1p-3F;

  T* values;
  std::uint16_t* corrections;
  std::int64_t pitch;
  int planes = 1;
};

}  // namespace kullback::cuda::pairs
