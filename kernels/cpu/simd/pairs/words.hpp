#pragma once

#include "kernels/math/simd.hpp"

// Ways to multiply small integers that are packed into 32-bit words.

namespace kullback::cpu::KULLBACK_ISA::pairs {

using word_pack = math::pack<std::int32_t>;

/// Two 16-bit integers to a word, which every instruction set can multiply.
struct short_words {
  static constexpr int per_word = 2;
  static constexpr int most = 32767;
  /// Added to a query's integers, where the instruction takes that side unsigned.
  static constexpr int query_bias = 0;
  /// How many running sums a word holds. They may wrap on the way, but must end in range, so the
  /// integers of a row that go to one sum have at most this norm.
  static constexpr int sums_per_word = 1;
  static constexpr int largest_norm = 44000;
  /// When these are the coarser of two kinds: the longest row that they resolve, and the share of
  /// pairs whose scoring costs what their speed saves.
  static constexpr int most_features = 1 << 30;
  static constexpr double tolerated_share = 0.01;

  KULLBACK_HD static word_pack add_products(word_pack sum, word_pack queries, word_pack row) {
    namespace hn = math::hn;
    const word_pack::tag words;
    const hn::Repartition<std::int16_t, word_pack::tag> shorts;
    auto other = hn::Zero(words);
    const auto some =
        hn::ReorderWidenMulAccumulate(words, hn::BitCast(shorts, queries.raw),
                                      hn::BitCast(shorts, row.raw), hn::Zero(words), other);
    return sum + hn::RearrangeToOddPlusEven(some, other);
  }
  KULLBACK_HD static word_pack total(word_pack sum) { return sum; }
};

#ifdef __AVX2__
/// Four bytes to a word, summed in its two halves: twice the products for the same instructions.
struct byte_words {
  static constexpr int per_word = 4;
  static constexpr int most = 90;  // Two products saturate at 2^15.
  static constexpr int query_bias = most;
  static constexpr int sums_per_word = 2;
  static constexpr int largest_norm = 180;
  static constexpr int most_features = 512;
  static constexpr double tolerated_share = 0.04;

  KULLBACK_HD static word_pack add_products(word_pack sum, word_pack queries, word_pack row) {
    // Given intrinsics, GCC copies each sum to another register and back.
    word_pack products;
    asm("vpmaddubsw %3, %2, %1\n\tvpaddw %1, %0, %0"
        : "+v"(sum.raw.raw), "=&v"(products.raw.raw)
        : "v"(queries.raw.raw), "v"(row.raw.raw));
    return sum;
  }
  KULLBACK_HD static word_pack total(word_pack sum) {
    return short_words::add_products(0, sum, 0x10001);
  }
};
#else
using byte_words = short_words;
#endif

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

struct fused_byte_words : short_words {
  static constexpr int per_word = 4;
  static constexpr int most = 127;
  static constexpr int query_bias = 128;

  KULLBACK_HD static word_pack add_products(word_pack sum, word_pack queries, word_pack row) {
    asm("vpdpbusd %2, %1, %0" : "+v"(sum.raw.raw) : "v"(queries.raw.raw), "v"(row.raw.raw));
    return sum;
  }
};
#endif

}  // namespace kullback::cpu::KULLBACK_ISA::pairs
