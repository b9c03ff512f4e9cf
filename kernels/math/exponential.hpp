#pragma once

#include "kernels/math/logarithms.hpp"

namespace kullback::math {

template <int Degree, int Power = 0, class V>
KULLBACK_HD V exp_series(V x, double coefficient = 1) {
  if constexpr (Power == Degree) {
    return V(coefficient);
  } else {
    return mul_add(exp_series<Degree, Power + 1>(x, coefficient / (Power + 1)), x, V(coefficient));
  }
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
  return exp_series<(is_single<V> ? 7 : 13)>(rest) * scale;
}

}  // namespace kullback::math
