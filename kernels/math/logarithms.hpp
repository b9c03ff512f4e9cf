#pragma once

#include "kernels/math/scalar.hpp"

// Logarithms cut to what the measures need. tools/fit_coefficients.py prints the coefficients.

namespace kullback::math {

template <class V>
inline constexpr bool is_single = sizeof(lane_of<V>) == 4;
template <class V>
inline constexpr int fraction_bits = is_single<V> ? 23 : 52;
/// What adding 1 to the exponent adds to a number's bits.
template <class V>
inline constexpr bits_of<lane_of<V>> exponent_unit = bits_of<lane_of<V>>(1) << fraction_bits<V>;

/// c[0] + c[1] x + c[2] x^2 + ..., in one chain.
template <class V, int n>
KULLBACK_HD V horner(V x, const double (&c)[n]) {
  V sum = V(c[n - 1]);
  KULLBACK_UNROLLED
  for (int k = n - 2; k >= 0; --k) sum = mul_add(sum, x, V(c[k]));
  return sum;
}

KULLBACK_CONSTANTS(atanh_terms, 0.6666666666666694, 0.39999999999326696, 0.2857142883862495,
                   0.22222182502001636, 0.1818462346477454, 0.15283410592524957,
                   0.15120925026452195);
KULLBACK_CONSTANTS(log2_even_terms, 0.5849625007212554, -0.320598898025766, -0.0712441953505204,
                   -0.021109525287997873, -0.007034410192860431, -0.0025189672588221,
                   -0.0008488443314152083, -0.0005298833318431793);
KULLBACK_CONSTANTS(log2_odd_terms, 0.9617966939249518, 0.1424883992754223, 0.03799689758399743,
                   0.012062711640689377, 0.004167309769157095, 0.0015330851938467414,
                   0.0005051973863652167, 0.0003480175295599065);

/// a / b within 1 ULP, and exact where it can be, for b between 2^-126 (in double 2^-1000) and
/// 2^126.
template <class V>
KULLBACK_HD V quotient(V a, V b) {
#ifdef __CUDA_ARCH__
  if constexpr (is_single<V>) {
    float inverse;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(b));
    const float estimate = a * inverse;
    return fma(fma(-estimate, b, a), inverse, estimate);
  } else if constexpr (std::is_same_v<V, double>) {
    // A division would branch, and each block of code loads its constants anew.
    const double inverse = quick_inverse(b), estimate = a * inverse;
    return fma(fma(-estimate, b, a), inverse, estimate);
  }
#endif
  return a / b;
}

/// log(a / b) = 2 s + rest(), in parts from which a caller can subtract without cancelling.
template <class V>
struct log_ratio_parts {
  V scaled_b;  ///< b times the power of two that brings it within a factor of 1.5 of a.
  V gap;       ///< a - scaled_b, which is exact.
  V s;         ///< gap / (a + scaled_b).
  V shift;     ///< The exponent of that power of two, times `exponent_unit`.

  /// The log of that power of two, plus 2 atanh(s) - 2 s.
  KULLBACK_HD V rest() const {
    const V z = s * s;
    V series;
    if constexpr (is_single<V>) {
      series = polynomial(z, 0.6666671451413151, 0.3997875436164328, 0.2996308529117983);
    } else {
      series = horner(z, KULLBACK_CONSTANTS_OF(atanh_terms));
    }
    return mul_add(shift, V(ln2 / exponent_unit<V>), s * z * series);
  }
};

/// For a and b between 2^-100 and 2^20, or 2^-900 and 2^20 in double.
template <class V>
KULLBACK_HD log_ratio_parts<V> split_log_ratio(V a, V b) {
  using bits = bits_of<V>;
  constexpr auto unit = exponent_unit<V>;
  const bits shift = (to_bits(a) - to_bits(b) + bits(unit / 2)) & bits(-unit);
  const V scaled_b = from_bits(to_bits(b) + shift);
  const V gap = a - scaled_b;
  const V s = quotient(gap, a + scaled_b);
  return {scaled_b, gap, s, to_real(shift)};
}

/// log(a / b) within 4 ULP, on the range of `split_log_ratio`.
template <class V>
KULLBACK_HD V log_ratio(V a, V b) {
  log_ratio_parts<V> parts = split_log_ratio(a, b);
  return mul_add(V(2), parts.s, parts.rest());
}

/// log2(x) without a division, for x in [2^-100, 1]; finite at 0. The error is absolute: 2 ULP
/// plus 2.1e-6 in float, or plus 1.1e-13 in double.
template <class V>
KULLBACK_HD V rough_log2(V x) {
#ifdef __CUDA_ARCH__
  if constexpr (is_single<V>) return __log2f(max(x, 0x1p-100f));
#endif
  using bits = bits_of<V>;
  const bits one = to_bits(V(1));
  const V exponent = to_real((to_bits(x) - one) >> fraction_bits<V>);
  const V t = from_bits((to_bits(x) & bits(exponent_unit<V> - 1)) | one) - V(1.5);
  if constexpr (is_single<V>) {
    return exponent + polynomial(t, 0.5849630291244099, 0.961821251272884, -0.3206513312426326,
                                 0.14171779052249794, -0.07038699589085275, 0.04392980795537211,
                                 -0.025663728810480086);
  } else {
    // Even and odd powers apart, to halve the chain of dependent operations.
    const V u = t * t;
    const V even = horner(u, KULLBACK_CONSTANTS_OF(log2_even_terms));
    const V odd = horner(u, KULLBACK_CONSTANTS_OF(log2_odd_terms));
    return exponent + mul_add(odd, t, even);
  }
}

}  // namespace kullback::math
