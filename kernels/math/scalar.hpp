#pragma once

#include <bit>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <limits>
#include <numbers>
#include <type_traits>

// The operations that a formula may use, on float and double. simd.hpp has the same on vectors, so
// a formula written for any `V` serves the CUDA and CPU back ends.

#ifdef __CUDACC__
#define KULLBACK_HD __host__ __device__ __forceinline__
#define KULLBACK_HD_OUTLINED __host__ __device__ __noinline__
// For a body of a few logarithms: a GPU calls cheaply, while a CPU would spill every vector.
#define KULLBACK_HD_MEDIUM KULLBACK_HD_OUTLINED
// For a template whose argument may be callable on only the host or only the device.
#define KULLBACK_EITHER_SIDE _Pragma("nv_exec_check_disable")
#else
#define KULLBACK_HD inline __attribute__((always_inline))
#define KULLBACK_HD_OUTLINED __attribute__((noinline))
#define KULLBACK_HD_MEDIUM KULLBACK_HD
#define KULLBACK_EITHER_SIDE
#endif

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

/// `log` for an argument known to be positive, finite and normal.
template <std::floating_point T>
KULLBACK_HD T log_of_normal(T x) {
  return std::log(x);
}
/// `log` where an absolute error of 4e-16 near x = 1 does no harm.
template <std::floating_point T>
KULLBACK_HD T quick_log(T x) {
  return std::log(x);
}
/// `exp` for an argument in [-700, 700], or [-80, 80] in float.
template <std::floating_point T>
KULLBACK_HD T exp_to_normal(T x) {
  return std::exp(x);
}

/// 1 / x within 1 ULP for a normal x below 1e300. Elsewhere it may be NaN.
template <std::floating_point T>
KULLBACK_HD T quick_inverse(T x) {
  return 1 / x;
}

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

}  // namespace kullback::math
