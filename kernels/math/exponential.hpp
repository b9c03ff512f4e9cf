#pragma once

#include "kernels/math/logarithms.hpp"

namespace kullback::math {

/// The terms of exp's series from x^Power on, at every other power, over x^Power.
template <int Degree, int Power, class V>
KULLBACK_HD V alternate_terms(V square, double coefficient) {
  if constexpr (Power + 2 > Degree) {
    return V(coefficient);
  } else {
    const V rest =
        alternate_terms<Degree, Power + 2>(square, coefficient / ((Power + 1) * (Power + 2)));
    return mul_add(rest, square, V(coefficient));
  }
}

/// exp(x) - 1 - x, for x in [-1, 1].
template <class V>
KULLBACK_HD V exp_excess(V x) {
  constexpr int degree = is_single<V> ? 10 : 17;
  const V square = x * x;
  return square * mul_add(alternate_terms<degree, 3>(square, 1. / 6), x,
                          alternate_terms<degree, 2>(square, 0.5));
}

/// exp(x) within 1.5 ULP, for x in [-80, 80], or [-700, 700] in double. Unlike Highway's, it keeps
/// a NaN, and it does half the work.
template <class V>
KULLBACK_HD V exp_of_moderate(V x) {
  // Adding this leaves the nearest integer in the low bits.
  constexpr double rounder = 1.5 * exponent_unit<V>;
  // So short that its multiples are exact.
  constexpr double ln2_high = 0x1.62e4p-1;
  constexpr double ln2_low = 1.4286068203094172321e-6;
  const V rounded = mul_add(x, V(1 / ln2), V(rounder));
  const V power = rounded - V(rounder);
  const V rest = mul_add(power, V(-ln2_low), mul_add(power, V(-ln2_high), x));
  const V scale = from_bits((to_bits(rounded) << fraction_bits<V>)+to_bits(V(1)));
  // Even and odd powers apart, to halve the chain of dependent operations.
  constexpr int degree = is_single<V> ? 7 : 13;
  const V square = rest * rest;
  const V curve = mul_add(alternate_terms<degree, 3>(square, 1. / 6), rest,
                          alternate_terms<degree, 2>(square, 0.5));
  return mul_add(mul_add(curve, square, rest), scale, scale);
}

/// exp(x * rate), for the weights of logits. It keeps a NaN, and is exactly 1 at 0. In float it is
/// within 3e-7 of the exponential of a product that is rounded twice.
template <class V>
class rated_exp {
 public:
  KULLBACK_HD explicit rated_exp(lane_of<V> rate)
      : rate_(is_single<V> ? rate * lane_of<V>(1 / ln2) : rate),
        least_(quotient(lane_of<V>(is_single<V> ? -71 : -626), rate)) {}

  /// For x up to 0. A result just under 2^-100 (2^-900 in double) stands for all that are less.
  KULLBACK_HD V floored(V x) const { return moderate(select(x < least_, least_, x)); }

  /// The same, but such results may be 0, as that for -inf is.
  KULLBACK_HD V flushed(V x) const {
#ifdef __CUDA_ARCH__
    if constexpr (is_single<V>) return moderate(x);
#endif
    return select(x < least_, V(0), is_single<V> ? moderate(x) : floored(x));
  }

 private:
  KULLBACK_HD V moderate(V x) const {
    if constexpr (!is_single<V>) {
      return exp_of_moderate(x * rate_);
    } else {
#ifdef __CUDA_ARCH__
      float power;
      asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(x * rate_));
      return power;
#else
      // Adding this leaves a biased exponent in the low bits.
      constexpr double rounder = 1.5 * exponent_unit<V> + 127;
      const V rounded = mul_add(x, rate_, V(rounder));
      const V rest = mul_add(x, rate_, V(rounder) - rounded);
      return from_bits(to_bits(rounded) << fraction_bits<V>) *
             polynomial(rest, 1, 0.6931469768893816, 0.24022241668612992, 0.055507347675664245,
                        0.009671531725540628, 0.0013264417924923782);
#endif
    }
  }

  V rate_, least_;
};

}  // namespace kullback::math
