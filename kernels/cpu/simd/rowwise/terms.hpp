#pragma once

#include "kernels/cpu/simd/loader/row_loader.hpp"
#include "kernels/cpu/simd/rowwise/input_block.hpp"
#include "kernels/cpu/simd/term_sums.hpp"
#include "kernels/measures/exponents.hpp"

namespace kullback::cpu::KULLBACK_ISA::rowwise {

/// The same as `sum_terms`, for tiles whose stored masses may be logs.
template <class Measure, class T>
__attribute__((noinline)) void sum_stored_terms(Measure measure, const row_loader<T>& p,
                                                const row_loader<T>& q, upcoming next_p,
                                                upcoming next_q, T* sums) {
  const int length = p.shape().length();
  p.shape().reduce(sums, std::plus(), [&](int strip) {
    for (std::size_t byte = 0; byte < length * sizeof(T); byte += 64)
      next_p.fetch(byte), next_q.fetch(byte);
    next_p.advance(), next_q.advance();
    return term_sums<true>(measure, p.weights(strip), q.weights(strip), length);
  });
}

/// sums[row] = the sum of that row's terms. The two tiles may be the same.
///
/// A term is so long a chain of instructions that a processor overlaps few of them, so each is
/// begun a turn early. A strip starts with its ragged end.
template <class Measure, class T>
void sum_terms(Measure measure, row_loader<T>& p, row_loader<T>& q, upcoming next_p,
               upcoming next_q, T* sums) {
  using V = pack<T>;
  // Measures without a logarithm need this too, as subnormal products stall the processor.
  if (p.may_underflow() || (&q != &p && q.may_underflow())) [[unlikely]] {
    p.encode();
    if (&q != &p) q.encode();
    if constexpr (measure::log_sides_of<Measure>().any())
      return sum_stored_terms(measure, p, q, next_p, next_q, sums);
  }

  const tile_shape<T> shape = p.shape();
  const T *p_weights = p.weights(0), *q_weights = q.weights(0);
  const std::int64_t p_pitch = p.pitch(), q_pitch = q.pitch();
  const int strips = shape.strips(), last = shape.length() - lanes<T>;
  auto unseen = unseen_lanes<T>(shape.length());
  const auto fetch = [&](std::ptrdiff_t at) KULLBACK_INLINE {
    next_p.fetch(at * sizeof(T));
    next_q.fetch(at * sizeof(T));
  };
  shape.template specialise<2>([&](int vectors) KULLBACK_INLINE {
    V p_scale, q_scale;
    const auto begin_strip = [&](int strip) KULLBACK_INLINE {
      p_scale = shape.spread(p.scales(), strip), q_scale = shape.spread(q.scales(), strip);
      const V p_mass = V::load(p_weights + last) * p_scale,
              q_mass = V::load(q_weights + last) * q_scale;
      return begin_term(measure, vectors == 1 ? p_mass : select(unseen, p_mass, 0),
                        vectors == 1 ? q_mass : select(unseen, q_mass, 0));
    };
    auto begun = begin_strip(0);
    shape.reduce(sums, std::plus(), [&](int strip) KULLBACK_INLINE {
      // Summing by blocks keeps the rounding error of a long strip small.
      constexpr int block_length = 32 * lanes<T>;
      const std::ptrdiff_t length = (vectors - 1) * lanes<T>;
      V sum = 0;
      for (std::ptrdiff_t at = 0; at < length;) {
        V block = 0;
        for (const auto end = std::min(length, at + block_length); at < end; at += lanes<T>) {
          fetch(at);
          auto next = begin_term(measure, V::load(p_weights + at) * p_scale,
                                 V::load(q_weights + at) * q_scale);
          block += end_term(measure, begun);
          begun = next;
        }
        sum += block;
      }
      fetch(last);
      next_p.advance(), next_q.advance();
      // The last strip begins itself again, which costs less than a branch.
      const bool more = strip + 1 < strips;
      p_weights += more ? p_pitch : 0, q_weights += more ? q_pitch : 0;
      auto next = begin_strip(strip + more);
      const V term = end_term(measure, begun);
      begun = next;
      return vectors == 1 ? term : sum + term;
    });
  });
}

/// For a measure that `defers`, of one row that has been encoded.
template <class Measure, class T>
__attribute__((noinline)) row_total total_exponents(Measure measure, const row_loader<T>& p,
                                                    const row_loader<T>& q) {
  using V = pack<T>;
  const int length = p.shape().length();
  T exponents[tile_shape<T>::most_values];
  const auto in_row = V::iota() < (p.shape().interleaved() ? 1 : lanes<T>);
  generate(exponents, length, [&](int at) {
    const V exponent = measure.exponent(V::load(p.weights(0) + at), V::load(q.weights(0) + at));
    return select(in_row, exponent, -math::infinity);
  });
  V peaks = -math::infinity, least = 0;
  scan(exponents, length, [&](V exponent) { peaks = max(peaks, exponent); });
  const T peak = max_of_lanes(peaks);
  generate(exponents, length,
           [&](int at) { return measure.scaled(V::load(exponents + at), V(peak)); });
  return {sum_of_lanes(lane_sums(exponents, length, vectors_in<T>(length), least)), peak};
}

}  // namespace kullback::cpu::KULLBACK_ISA::rowwise
