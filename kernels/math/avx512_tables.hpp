#pragma once

#include <immintrin.h>

// exp and log in double with AVX-512, which looks up 16 entries in one instruction and so needs
// half the polynomial. Highway 1.0 offers neither that lookup nor the exponent instructions.

namespace kullback::math::avx512 {

#define KULLBACK_AVX512 inline __attribute__((always_inline))

KULLBACK_AVX512 __m512d look_up(const double (&table)[16], __m512i index) {
  return _mm512_permutex2var_pd(_mm512_loadu_pd(table), index, _mm512_loadu_pd(table + 8));
}

/// r + r^2 (c[0] + c[1] r + ...), with even and odd powers apart to shorten the chain.
template <int size>
KULLBACK_AVX512 __m512d series(__m512d r, const double (&c)[size]) {
  const __m512d square = r * r;
  __m512d even = _mm512_set1_pd(c[size - 2]), odd = _mm512_set1_pd(c[size - 1]);
#pragma GCC unroll 4
  for (int i = size - 4; i >= 0; i -= 2) {
    even = _mm512_fmadd_pd(even, square, _mm512_set1_pd(c[i]));
    odd = _mm512_fmadd_pd(odd, square, _mm512_set1_pd(c[i + 1]));
  }
  return _mm512_fmadd_pd(_mm512_fmadd_pd(odd, r, even), square, r);
}

/// exp(x) = 2^floor(power) * step * (1 + growth), with `step` = 2^(index / 16).
struct exp_parts {
  __m512d power, step, growth;
  __m512i index;
};

KULLBACK_AVX512 exp_parts split_exp(__m512d x) {
  static constexpr double steps[16] = {1.0,
                                       1.0442737824274138,
                                       1.0905077326652577,
                                       1.1387886347566916,
                                       1.189207115002721,
                                       1.241857812073484,
                                       1.2968395546510096,
                                       1.3542555469368927,
                                       1.4142135623730951,
                                       1.4768261459394993,
                                       1.5422108254079407,
                                       1.6104903319492543,
                                       1.681792830507429,
                                       1.7562521603732995,
                                       1.8340080864093424,
                                       1.9152065613971474};
  static constexpr double chebyshev_fit[] = {0.5000000000000001,    0.16666666666666669,
                                             0.04166666666358317,   0.008333333332990724,
                                             0.0013889063789935463, 0.00019841464175558392};
  const __m512d rounder = _mm512_set1_pd(0x1.8p48);  // Leaves sixteenths in the low bits.
  const __m512d rounded = _mm512_fmadd_pd(x, _mm512_set1_pd(1.4426950408889634), rounder);
  const __m512d power = rounded - rounder;
  __m512d rest = _mm512_fnmadd_pd(power, _mm512_set1_pd(0.6931471805599453), x);
  rest = _mm512_fnmadd_pd(power, _mm512_set1_pd(2.3190468138462996e-17), rest);
  const __m512i index = _mm512_castpd_si512(rounded);
  return {power, look_up(steps, index), series(rest, chebyshev_fit), index};
}

/// Within 1.5 ULP, for |x| < 1e6.
KULLBACK_AVX512 __m512d exp(__m512d x) {
  const exp_parts parts = split_exp(x);
  return _mm512_scalef_pd(_mm512_fmadd_pd(parts.step, parts.growth, parts.step), parts.power);
}

/// Within 2 ULP, for |x| < 700.
KULLBACK_AVX512 __m512d expm1(__m512d x) {
  // What rounding took from each step, relative to it.
  static constexpr double residuals[16] = {0.0,
                                           8.189317638195514e-17,
                                           -2.7939114859515733e-17,
                                           7.826573258636075e-17,
                                           3.3484623336251524e-17,
                                           3.7508542013031266e-17,
                                           1.9572585293112036e-17,
                                           5.68648095791174e-17,
                                           -6.835808657661923e-17,
                                           -2.3591094770850053e-17,
                                           5.1548301170786783e-17,
                                           1.5341410053603723e-17,
                                           4.875160526227061e-17,
                                           1.685487290628973e-17,
                                           1.790126907604513e-17,
                                           -5.5450656186394274e-17};
  const exp_parts parts = split_exp(x);
  const __m512d scale = _mm512_scalef_pd(parts.step, parts.power);
  return _mm512_fmadd_pd(scale, parts.growth + look_up(residuals, parts.index),
                         scale - _mm512_set1_pd(1));
}

/// log(x) = exponent log(2) + step + log(1 + rest), with |rest| <= 1 / 33.
struct log_parts {
  __m512d exponent, step, rest;
};

KULLBACK_AVX512 log_parts split_log(__m512d x) {
  // 1 / (1 + (index + 1/2) / 16), and minus the logarithm of that as rounded.
  static constexpr double inverses[16] = {
      0.9696969696969697, 0.9142857142857143, 0.8648648648648649, 0.8205128205128205,
      0.7804878048780488, 0.7441860465116279, 0.7111111111111111, 0.6808510638297872,
      0.6530612244897959, 0.6274509803921569, 0.6037735849056604, 0.5818181818181818,
      0.5614035087719298, 0.5423728813559322, 0.5245901639344263, 0.5079365079365079};
  static constexpr double logs[16] = {
      0.03077165866675366, 0.08961215868968717, 0.14518200984449783, 0.19782574332991992,
      0.2478361639045812,  0.2954642128938359,  0.3409265869705932,  0.38441169891033206,
      0.42608439531090014, 0.46608972992459924, 0.5045560107523953,  0.5415972824327444,
      0.5773153650348236,  0.6118015411059929,  0.6451379613735847,  0.6773988235918061};
  const __m512d mantissa = _mm512_getmant_pd(x, _MM_MANT_NORM_1_2, _MM_MANT_SIGN_zero);
  const __m512i index = _mm512_srli_epi64(_mm512_castpd_si512(mantissa), 48);
  const __m512d rest = _mm512_fmsub_pd(mantissa, look_up(inverses, index), _mm512_set1_pd(1));
  return {_mm512_getexp_pd(x), look_up(logs, index), rest};
}

/// For x in [0, inf], within 2 ULP of the result or of 1, whichever is larger.
KULLBACK_AVX512 __m512d log(__m512d x) {
  static constexpr double chebyshev_fit[] = {
      -0.49999999999999944, 0.3333333333333328,  -0.250000000019387,   0.20000000001762497,
      -0.1666665611180223,  0.14285704690179563, -0.12518384814842207, 0.11127824849850648};
  const log_parts parts = split_log(x);
  return _mm512_fmadd_pd(parts.exponent, _mm512_set1_pd(0.6931471805599453), parts.step) +
         series(parts.rest, chebyshev_fit);
}

#undef KULLBACK_AVX512

}  // namespace kullback::math::avx512
