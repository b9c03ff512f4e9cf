#pragma once

#include "kernels/cpu/simd/pairs/measure_kernels.hpp"

// Features rounded to small integers, several to a 32-bit word, in panels of words.

namespace kullback::cpu::KULLBACK_ISA::pairs {

using word_pack = pack<std::int32_t>;

/// Two 16-bit integers to a word, which every instruction set can multiply.
struct short_words {
  static constexpr int per_word = 2;
  static constexpr int most = 32767;
  static constexpr int query_bias = 0;

  KULLBACK_HD static word_pack add_products(word_pack sum, word_pack queries, word_pack row) {
    const word_pack::tag words;
    const hn::Repartition<std::int16_t, word_pack::tag> shorts;
    auto other = hn::Zero(words);
    const auto some =
        hn::ReorderWidenMulAccumulate(words, hn::BitCast(shorts, queries.raw),
                                      hn::BitCast(shorts, row.raw), hn::Zero(words), other);
    return sum + hn::RearrangeToOddPlusEven(some, other);
  }
};

#ifdef __AVX512F__
// With AVX-512 VNNI. Its intrinsics would need the whole file compiled for it, and not every
// processor with AVX-512 has it.
inline bool has_vnni() { return __builtin_cpu_supports("avx512vnni"); }

struct fused_short_words : short_words {
  KULLBACK_HD static word_pack add_products(word_pack sum, word_pack queries, word_pack row) {
    asm("vpdpwssd %2, %1, %0" : "+v"(sum.raw.raw) : "v"(queries.raw.raw), "v"(row.raw.raw));
    return sum;
  }
};

/// Four bytes to a word. The instruction takes one side unsigned.
struct byte_words {
  static constexpr int per_word = 4;
  static constexpr int most = 127;
  static constexpr int query_bias = 128;

  KULLBACK_HD static word_pack add_products(word_pack sum, word_pack queries, word_pack row) {
    asm("vpdpbusd %2, %1, %0" : "+v"(sum.raw.raw) : "v"(queries.raw.raw), "v"(row.raw.raw));
    return sum;
  }
};
#endif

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
        words_per_row_(pieces(depth, Words::per_word)),
        // No product of two rows may overflow.
        levels_(std::min<int>(Words::most, static_cast<int>(std::sqrt(0x1.fp30 / depth)))),
        words_(rows * words_per_row_),
        panels_(rows / lanes<float>) {}

  std::int64_t words_per_row() const { return words_per_row_; }
  const std::int32_t* words_at(std::int64_t row) const { return &words_[place_of(row)]; }
  const rounded_panel& panel_at(std::int64_t row) const { return panels_[row / lanes<float>]; }

  /// Rounds a panel of features, which becomes the rows from `first` on.
  template <class T>
  void write(std::int64_t first, const T* features, const row_summary<pack<T>>& summary, int bias) {
    using V = pack<T>;
    using bits = math::bits_of<V>;
    constexpr int width = 32 / Words::per_word;
    V largest = 0x1p-50;
    for (std::int64_t at = 0; at < depth_; ++at) {
      largest = max(abs(V::load(features + at * lanes<T>)), largest);
    }
    const V scale = V(levels_) / largest;
    // Adding this rounds to an integer, and leaves it in the low bits.
    const V rounder = T(1.5) * math::exponent_unit<T> + bias;
    V squares = 0;
    bits total = 0;
    std::int32_t* target = &words_[place_of(first)];
    for (std::int64_t at = 0; at < depth_; target += lanes<float>) {
      bits word = 0;
      KULLBACK_UNROLLED
      for (int part = 0; part < Words::per_word; ++part, ++at) {
        const V scaled = at < depth_ ? V::load(features + at * lanes<T>) * scale : V(0);
        const V rounded = scaled + rounder;
        const V error = scaled - (rounded - rounder);
        squares = mul_add(error, error, squares);
        total += to_bits(rounded) - to_bits(rounder);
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
      panel.correction[lane + row] =
          static_cast<std::int32_t>(std::int64_t{-Words::query_bias} * lane_at(total, row));
    }
  }

 private:
  std::int64_t place_of(std::int64_t row) const {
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
  int levels_;
  large_array<std::int32_t> words_;
  large_array<rounded_panel> panels_;
};

}  // namespace kullback::cpu::KULLBACK_ISA::pairs
