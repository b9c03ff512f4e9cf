#pragma once

#include "kernels/cpu/simd/pairs/measure_kernels.hpp"
#include "kernels/cpu/simd/pairs/words.hpp"

// Features rounded to small integers, several to a 32-bit word, in panels of words.

namespace kullback::cpu::KULLBACK_ISA::pairs {

/// What is known of a panel's rows, a lane for each. With exact features f and integers n,
/// |f - step n| <= residual, and both |f| and |step n| are at most `reach`.
struct alignas(64) rounded_panel {
  float offset[lanes<float>];
  float step[lanes<float>];
  float residual[lanes<float>];
  float reach[lanes<float>];
  /// For rows of the database, what undoes the queries' bias.
  std::int32_t correction[lanes<float>];
};

template <class Words>
class integer_panels {
 public:
  integer_panels(std::int64_t rows, std::int64_t depth)
      : depth_(depth),
        words_per_row_(ceil_div(depth, Words::per_word)),
        words_(rows * words_per_row_),
        panels_(rows / lanes<float>) {}

  std::int64_t words_per_row() const { return words_per_row_; }
  const std::int32_t* words_at(std::int64_t row) const { return &words_[place_of(row)]; }
  const rounded_panel& panel_at(std::uint64_t row) const { return panels_[row / lanes<float>]; }

  /// Rounds a panel of features, which becomes the rows from `first` on.
  template <class T>
  void write(std::int64_t first, const T* features, const row_summary<pack<T>>& summary, int bias) {
    using V = pack<T>;
    using bits = math::bits_of<V>;
    constexpr int width = 32 / Words::per_word;
    const V scale = scale_for(features);
    // Adding this rounds to an integer, and leaves it in the low bits.
    const V rounder = T(1.5) * math::exponent_unit<T> + bias;
    V squares = 0;
    bits totals[Words::sums_per_word];
    for (bits& total : totals) total = 0;
    std::int32_t* target = &words_[place_of(first)];
    for (std::int64_t at = 0; at < depth_; target += lanes<float>) {
      bits word = 0;
      KULLBACK_UNROLLED
      for (int part = 0; part < Words::per_word; ++part, ++at) {
        const V scaled = at < depth_ ? V::load(features + at * lanes<T>) * scale : V(0);
        const V rounded = scaled + rounder;
        const V error = scaled - (rounded - rounder);
        squares = mul_add(error, error, squares);
        totals[part / per_sum] += to_bits(rounded) - to_bits(rounder);
        word = word | (to_bits(rounded) & bits((1 << width) - 1)) << (part * width);
      }
      store_narrowed(word, target);
    }

    rounded_panel& panel = panels_[first / lanes<float>];
    const std::int64_t lane = first % lanes<float>;
    const V step = V(1) / scale;
    // With room for the errors of the features, of both norms, and of the filter's own sums.
    const V residual = mul_add(sqrt(squares) * step, V(1.02), summary.norm * 1e-5);
    store_narrowed(least_offset(summary), panel.offset + lane);
    store_narrowed(step, panel.step + lane);
    store_narrowed(residual, panel.residual + lane);
    store_narrowed(mul_add(summary.norm, V(1.02), residual), panel.reach + lane);
    for (int row = 0; row < lanes<T>; ++row) {
      constexpr int sum_width = 32 / Words::sums_per_word;
      std::uint32_t word = 0;
      for (int sum = 0; sum < Words::sums_per_word; ++sum) {
        const auto excess =
            static_cast<std::uint32_t>(lane_at(totals[sum], row)) * Words::query_bias;
        word |= (-excess & (~0U >> (32 - sum_width))) << (sum * sum_width);
      }
      panel.correction[lane + row] = static_cast<std::int32_t>(word);
    }
  }

 private:
  static constexpr int per_sum = Words::per_word / Words::sums_per_word;

  /// The most that keeps each integer, and each sum of products, in range.
  template <class T>
  pack<T> scale_for(const T* features) const {
    using V = pack<T>;
    V largest = 0x1p-50, squares[Words::sums_per_word];
    for (V& sum : squares) sum = 0x1p-100;
    for (std::int64_t at = 0; at < depth_;) {
      V peak = 0;
      KULLBACK_UNROLLED
      for (int part = 0; part < Words::per_word; ++part, ++at) {
        const V feature = at < depth_ ? V::load(features + at * lanes<T>) : V(0);
        peak = max(abs(feature), peak);
        squares[part / per_sum] = mul_add(feature, feature, squares[part / per_sum]);
      }
      largest = max(largest, peak);
    }
    const V norm = sqrt(max(squares[0], squares[Words::sums_per_word - 1]));
    const double from_rounding = 0.5 * std::sqrt(words_per_row_ * per_sum);
    return min(V(Words::most) / largest, V(Words::largest_norm - from_rounding) / norm);
  }

  std::int64_t place_of(std::uint64_t row) const {
    return (row - row % lanes<float>)*words_per_row_ + row % lanes<float>;
  }

  template <class Wide, class Narrow>
  KULLBACK_HD static void store_narrowed(pack<Wide> values, Narrow* target) {
    Wide all[lanes<Wide>];
    values.store(all);
    for (int lane = 0; lane < lanes<Wide>; ++lane) target[lane] = static_cast<Narrow>(all[lane]);
  }

  std::int64_t depth_;
  std::int64_t words_per_row_;
  large_array<std::int32_t> words_;
  large_array<rounded_panel> panels_;
};

}  // namespace kullback::cpu::KULLBACK_ISA::pairs
