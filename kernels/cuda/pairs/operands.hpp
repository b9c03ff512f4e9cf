#pragma once

#include <algorithm>

#include "kernels/pairs/stored_rows.hpp"

namespace kullback::cuda::pairs {

using namespace kullback::pairs;

/// How features are laid out for a product, a row after another. Each row is scaled to one norm.
///
/// A split float is a high and a low half. A row holds a step's highs, then its lows, and so on.
struct operand_layout {
  enum kind { doubles, split_halves, rough_halves };
  /// The features that tensor cores add at once, and the steps that one float then adds up.
  static constexpr int step = 16, steps_per_run = 256;

  kind format;
  std::int64_t depth;  ///< Features in a row, with zeros to fill a step or 16 bytes.

  operand_layout(kind chosen, std::int64_t features)
      : format(chosen), depth(round_up(features, chosen == split_halves ? step : 8)) {}
  static operand_layout exact(std::int64_t value_bytes, std::int64_t features) {
    return {value_bytes == sizeof(float) ? split_halves : doubles, features};
  }

  KULLBACK_HD std::int64_t pitch() const { return format == split_halves ? 2 * depth : depth; }
  std::int64_t row_bytes() const { return pitch() * (format == doubles ? 8 : 2); }
  /// High enough that little underflows, and low enough that no half overflows.
  KULLBACK_HD float norm() const { return format == split_halves ? 0x1p14F : 0x1p7F; }

  /// How many roundings' worth of error each term of an exact product can take on.
  double roundings() const {
    constexpr double in_scaling = 6, in_splitting = 14;
    // cuBLAS may add in any order.
    if (format == doubles) return static_cast<double>(depth) + in_scaling;
    // Tensor cores truncate as they add, which counts twice, and the oldest do so in four parts.
    constexpr double in_a_step = 2 * (step + 4) + 1;
    const std::int64_t steps = depth / step;
    const std::int64_t among = std::min<std::int64_t>(steps, steps_per_run) + steps / steps_per_run;
    return in_a_step + in_scaling + in_splitting + static_cast<double>(among);
  }
  /// The most by which a rough product can fall short.
  float slack() const {
    // Both operands and the result are rounded to 11 bits, and the sum is truncated at 24.
    const double share = 3 * 0x1p-11 + static_cast<double>(depth) * 0x1p-23;
    return static_cast<float>(1.1 * share * norm() * norm());
  }
};

/// Some rows of p and of q, as `layout` has them.
struct operands {
  operand_layout layout;
  const std::byte* p;
  std::int64_t rows;
  const std::byte* q;
  std::int64_t columns;
};

}  // namespace kullback::cuda::pairs
