#pragma once

#include <bit>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <limits>
#include <numbers>
#include <type_traits>

#include "kernels/math/portable.hpp"
#ifdef __CUDACC__
#include "kernels/math/gpu_tables.cuh"
#endif

// The operations that a formula may use, on float and double. simd.hpp has the same on vectors, so
// a formula written for any `V` serves the CUDA and CPU back ends.

namespace kullback::math {

inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
inline constexpr double ln2 = std::numbers::ln2;

/// `lane` is V's element type, `bits` the signed integers of the same shape, `lanes` how many.
template <class V>
struct traits {
  using lane = V;
  using bits = std::conditional_t<sizeof(V) == 4, std::int32_t, std::int64_t>;
  static constexpr int lanes = 1;
};
template <class V>
using lane_of = typename traits<V>::lane;
template <class V>
using bits_of = typename traits<V>::bits;

template <class T>
concept scalar = std::is_arithmetic_v<T>;

KULLBACK_HD bool any(bool mask) { return mask; }
KULLBACK_HD bool all(bool mask) { return mask; }

template <scalar T>
KULLBACK_HD T select(bool mask, T yes, T no) {
  return mask ? yes : no;
}
/// With a NaN on either side, `min` and `max` return either argument.
template <scalar T>
KULLBACK_HD T min(T a, T b) {
  return b < a ? b : a;
}
template <scalar T>
KULLBACK_HD T max(T a, T b) {
  return a < b ? b : a;
}

template <scalar T>
KULLBACK_HD T max_of_lanes(T a) {
  return a;
}

/// a * b + c, fused where that is fast.
template <std::floating_point T>
KULLBACK_HD T mul_add(T a, T b, T c) {
#if defined(__CUDA_ARCH__) || defined(__FMA__) || defined(__aarch64__)
  return std::fma(a, b, c);
#else
  return a * b + c;
#endif
}

template <std::floating_point T>
KULLBACK_HD bits_of<T> to_bits(T x) {
  return std::bit_cast<bits_of<T>>(x);
}
KULLBACK_HD float from_bits(std::int32_t x) { return std::bit_cast<float>(x); }
KULLBACK_HD double from_bits(std::int64_t x) { return std::bit_cast<double>(x); }
/// The integer's value, as the floating type of the same width.
KULLBACK_HD float to_real(std::int32_t x) { return static_cast<float>(x); }
KULLBACK_HD double to_real(std::int64_t x) { return static_cast<double>(x); }

using std::abs;
using std::atan;
using std::exp;
using std::expm1;
using std::floor;
using std::fma;
using std::log;
using std::log1p;
using std::sqrt;

// Each of these is the GPU's own function there, and the standard one on the host.
#ifdef __CUDA_ARCH__
#define KULLBACK_EITHER(on_gpu, on_host) gpu::on_gpu
#else
#define KULLBACK_EITHER(on_gpu, on_host) on_host
#endif

/// `log` where an absolute error of 4e-16 near x = 1 does no harm.
KULLBACK_HD double quick_log(double x) { return KULLBACK_EITHER(quick_log(x), std::log(x)); }
/// The same for a normal x from 0 to 1e300. For 0, a subnormal or infinity it is NaN, or beyond
/// 700 in size.
KULLBACK_HD double log_of_normal(double x) {
  return KULLBACK_EITHER(log_of_normal(x), std::log(x));
}
/// `exp` for an argument in [-700, 700].
KULLBACK_HD double exp_to_normal(double x) {
  return KULLBACK_EITHER(exp_to_normal(x), std::exp(x));
}
/// 1 / x within 1 ULP for a normal x below 1e300. Elsewhere it may be NaN.
KULLBACK_HD double quick_inverse(double x) { return KULLBACK_EITHER(quick_inverse(x), 1 / x); }
#undef KULLBACK_EITHER

/// `expm1` for an argument in [-60, 60].
template <std::floating_point T>
KULLBACK_HD T expm1_of_moderate(T x) {
  return std::expm1(x);
}

/// c0 + c1 x + c2 x^2 + ...
template <class V, class... Rest>
KULLBACK_HD V polynomial(V x, double c0, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return V(c0);
  } else {
    return mul_add(polynomial(x, rest...), x, V(c0));
  }
}

/// The same from an array. A CPU's vector takes the even and odd powers apart, which halves the
/// chain of dependent operations; a GPU has other threads to run meanwhile.
template <class V, int n>
KULLBACK_HD V polynomial(V x, const double (&c)[n]) {
  constexpr int chains = traits<V>::lanes > 1 ? 2 : 1;
  static_assert(n % chains == 0);
  const V step = chains == 2 ? x * x : x;
  V even = c[n - chains], odd = c[n - 1];
  KULLBACK_UNROLLED
  for (int k = n - 2 * chains; k >= 0; k -= chains) {
    even = mul_add(even, step, V(c[k]));
    odd = mul_add(odd, step, V(c[k + 1]));
  }
  return chains == 2 ? mul_add(odd, x, even) : even;
}

}  // namespace kullback::math
