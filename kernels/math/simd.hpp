#pragma once

#include <hwy/highway.h>
// After highway.h, which it needs.
#include <hwy/contrib/math/math-inl.h>

#include "kernels/math/exponential.hpp"
#ifdef __AVX512F__
#include "kernels/math/avx512_tables.hpp"
#endif

// The operations of scalar.hpp on the widest vector of the instruction set being compiled.

namespace kullback::math {
inline namespace HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
struct pack_mask {
  hn::Mask<hn::ScalableTag<T>> raw;

  friend KULLBACK_HD pack_mask operator&&(pack_mask a, pack_mask b) {
    return {hn::And(a.raw, b.raw)};
  }
  friend KULLBACK_HD pack_mask operator||(pack_mask a, pack_mask b) {
    return {hn::Or(a.raw, b.raw)};
  }
  friend KULLBACK_HD pack_mask operator!(pack_mask a) { return {hn::Not(a.raw)}; }
  friend KULLBACK_HD bool any(pack_mask a) { return !hn::AllFalse(hn::ScalableTag<T>(), a.raw); }
  friend KULLBACK_HD bool all(pack_mask a) { return hn::AllTrue(hn::ScalableTag<T>(), a.raw); }
};

/// A vector of T that reads like a number. `raw` is the Highway vector.
template <class T>
struct pack {
  using tag = hn::ScalableTag<T>;
  using mask = pack_mask<T>;
  static constexpr int lanes = hn::MaxLanes(tag());

  hn::Vec<tag> raw;

  pack() = default;
  KULLBACK_HD pack(hn::Vec<tag> vector) : raw(vector) {}
  template <scalar S>
  KULLBACK_HD pack(S value) : raw(hn::Set(tag(), static_cast<T>(value))) {}

  static KULLBACK_HD pack load(const T* source) { return hn::LoadU(tag(), source); }
  static KULLBACK_HD pack iota() { return hn::Iota(tag(), T(0)); }
  KULLBACK_HD void store(T* target) const { hn::StoreU(raw, tag(), target); }

  friend KULLBACK_HD pack operator+(pack a, pack b) { return hn::Add(a.raw, b.raw); }
  friend KULLBACK_HD pack operator-(pack a, pack b) { return hn::Sub(a.raw, b.raw); }
  friend KULLBACK_HD pack operator*(pack a, pack b) { return hn::Mul(a.raw, b.raw); }
  friend KULLBACK_HD pack operator/(pack a, pack b) { return hn::Div(a.raw, b.raw); }
  friend KULLBACK_HD pack operator-(pack a) { return hn::Neg(a.raw); }
  friend KULLBACK_HD pack operator&(pack a, pack b) { return hn::And(a.raw, b.raw); }
  friend KULLBACK_HD pack operator|(pack a, pack b) { return hn::Or(a.raw, b.raw); }
  friend KULLBACK_HD pack operator<<(pack a, int bits) { return hn::ShiftLeftSame(a.raw, bits); }
  friend KULLBACK_HD pack operator>>(pack a, int bits) { return hn::ShiftRightSame(a.raw, bits); }
  KULLBACK_HD pack& operator+=(pack other) { return *this = *this + other; }
  KULLBACK_HD pack& operator-=(pack other) { return *this = *this - other; }
  KULLBACK_HD pack& operator*=(pack other) { return *this = *this * other; }

  friend KULLBACK_HD mask operator==(pack a, pack b) { return {hn::Eq(a.raw, b.raw)}; }
  friend KULLBACK_HD mask operator!=(pack a, pack b) { return !(a == b); }
  friend KULLBACK_HD mask operator<(pack a, pack b) { return {hn::Lt(a.raw, b.raw)}; }
  friend KULLBACK_HD mask operator>(pack a, pack b) { return {hn::Gt(a.raw, b.raw)}; }
  friend KULLBACK_HD mask operator<=(pack a, pack b) { return {hn::Le(a.raw, b.raw)}; }
  friend KULLBACK_HD mask operator>=(pack a, pack b) { return {hn::Ge(a.raw, b.raw)}; }

  friend KULLBACK_HD pack select(mask m, pack yes, pack no) {
    return hn::IfThenElse(m.raw, yes.raw, no.raw);
  }
  friend KULLBACK_HD pack min(pack a, pack b) { return hn::Min(a.raw, b.raw); }
  friend KULLBACK_HD pack max(pack a, pack b) { return hn::Max(a.raw, b.raw); }
  friend KULLBACK_HD pack abs(pack a) { return hn::Abs(a.raw); }
  friend KULLBACK_HD pack sqrt(pack a) { return hn::Sqrt(a.raw); }
  friend KULLBACK_HD pack floor(pack a) { return hn::Floor(a.raw); }
  friend KULLBACK_HD pack mul_add(pack a, pack b, pack c) {
    return hn::MulAdd(a.raw, b.raw, c.raw);
  }
  friend KULLBACK_HD T max_of_lanes(pack a) { return hn::GetLane(hn::MaxOfLanes(tag(), a.raw)); }
  friend KULLBACK_HD T sum_of_lanes(pack a) { return hn::GetLane(hn::SumOfLanes(tag(), a.raw)); }
};

}  // namespace HWY_NAMESPACE

template <class T>
struct traits<pack<T>> {
  using lane = T;
  using bits = pack<bits_of<T>>;
  static constexpr int lanes = pack<T>::lanes;
};

inline namespace HWY_NAMESPACE {

/// a * b + c with one rounding, on any instruction set.
template <class T>
KULLBACK_HD pack<T> fma(pack<T> a, pack<T> b, pack<T> c) {
#if defined(__FMA__) || defined(__aarch64__)
  return mul_add(a, b, c);
#else
  T x[pack<T>::lanes], y[pack<T>::lanes], z[pack<T>::lanes];
  a.store(x), b.store(y), c.store(z);
  for (int i = 0; i < pack<T>::lanes; ++i) z[i] = std::fma(x[i], y[i], z[i]);
  return pack<T>::load(z);
#endif
}

template <class T>
using real_of_width = std::conditional_t<sizeof(T) == 4, float, double>;

template <std::floating_point T>
KULLBACK_HD pack<bits_of<T>> to_bits(pack<T> x) {
  return hn::BitCast(hn::ScalableTag<bits_of<T>>(), x.raw);
}
template <std::integral T>
KULLBACK_HD pack<real_of_width<T>> from_bits(pack<T> x) {
  return hn::BitCast(hn::ScalableTag<real_of_width<T>>(), x.raw);
}
template <std::integral T>
KULLBACK_HD pack<real_of_width<T>> to_real(pack<T> x) {
  return hn::ConvertTo(hn::ScalableTag<real_of_width<T>>(), x.raw);
}

// Highway's functions hold on a stated range. These extend them to zeros and infinities.

template <class T>
KULLBACK_HD pack<T> highway_log(pack<T> x) {
  return hn::Log(typename pack<T>::tag(), x.raw);
}
#ifdef __AVX512F__
KULLBACK_HD pack<double> exp_of_moderate(pack<double> x) {
  return hn::Vec512<double>{avx512::exp(x.raw.raw)};
}
#endif
template <class T>
KULLBACK_HD pack<T> exp_to_normal(pack<T> x) {
  return exp_of_moderate(x);
}

/// For x in [0, inf]; within 4 ULP.
template <class T>
KULLBACK_HD pack<T> log(pack<T> x) {
  return select(x == 0, -infinity, select(x < infinity, highway_log(x), x));
}

KULLBACK_HD pack<float> log_of_normal(pack<float> x) { return log_ratio(x, pack<float>(1)); }

KULLBACK_HD pack<double> log_of_normal(pack<double> x) {
#ifdef __AVX512F__
  return hn::Vec512<double>{avx512::log(x.raw.raw)};
#else
  // As `log_ratio`, without converting a 64-bit integer, which takes many instructions here.
  using V = pack<double>;
  using bits = pack<std::uint64_t>;
  constexpr std::uint64_t unit = exponent_unit<V>;
  const bits rounded = bits(hn::BitCast(bits::tag(), x.raw)) + bits(unit / 2);
  const V power = from_bits(rounded & bits(-unit)), s = (x - power) / (x + power);
  const V exponent =
      (from_bits(bits(hn::ShiftRight<52>(rounded.raw))) | V(0x1p52)) - (0x1p52 + 1023);
  // Even and odd powers apart, to halve the chain of dependent operations.
  const auto& c = atanh_terms;
  const V z = s * s, square = z * z;
  const V series = mul_add(polynomial(square, c[0], c[2], c[4], c[6]), z,
                           polynomial(square, 2, c[1], c[3], c[5]));
  return mul_add(s, series, exponent * ln2);
#endif
}

/// Whether every lane holds the same number.
template <class T>
KULLBACK_HD bool is_uniform(pack<T> x) {
  return all(x == hn::GetLane(x.raw));
}
template <class T>
KULLBACK_HD T first_lane(pack<T> x) {
  return hn::GetLane(x.raw);
}

template <class T>
KULLBACK_HD pack<T> quick_log(pack<T> x) {
  const pack<T> quick = log_of_normal(x);
#ifdef __AVX512F__
  if constexpr (sizeof(T) == 8) return quick;
#endif
  // The series takes half the time of Highway's, which is left the ends of the range.
  constexpr double most = sizeof(T) == 4 ? 0x1p100 : 0x1p900;
  const auto ordinary = x > 1 / most && x < most;
  return all(ordinary) ? quick : select(ordinary, quick, log(x));
}

#ifdef __AVX512F__
KULLBACK_HD pack<double> rough_log2(pack<double> x) {
  using V = pack<double>;
  using raw = hn::Vec512<double>;
  const avx512::log_parts parts = avx512::split_log(max(x, 0x1p-100).raw.raw);
  const V rest = raw{parts.rest};
  return mul_add(polynomial(rest, 1.442695040906432, -0.7213475204811483, 0.4808981947468192,
                            -0.36067355252994693, 0.288870482583003, -0.24079716624718484),
                 rest, mul_add(V(raw{parts.step}), 1 / ln2, V(raw{parts.exponent})));
}
#endif

template <class T>
KULLBACK_HD pack<T> quick_inverse(pack<T> x) {
#ifdef __AVX512F__
  if constexpr (sizeof(T) == 8) {
    // Two Newton steps from 14 bits take a quarter of the divider's time.
    const pack<T> rough = hn::Vec512<T>{_mm512_rcp14_pd(x.raw.raw)};
    const pack<T> error = mul_add(-x, rough, 1), better = mul_add(rough, error, rough);
    return mul_add(better, error * error, better);
  }
#endif
  return 1 / x;
}

/// For x in [-1, inf]; within 4 ULP.
template <class T>
KULLBACK_HD pack<T> log1p(pack<T> x) {
  const pack<T> sum = x + 1;
  const pack<T> corrected = highway_log(sum) + (x - (sum - 1)) / sum;
  return select(sum == 0, -infinity, select(x < infinity, corrected, x));
}

/// For x in [-inf, inf]; within 2 ULP.
template <class T>
KULLBACK_HD pack<T> exp(pack<T> x) {
  constexpr T overflow = sizeof(T) == 4 ? 89 : 710;
  constexpr T underflow = sizeof(T) == 4 ? -104 : -746;
  // Lanes that vanish skip the scaling, whose underflow would stall the processor.
  const auto vanishes = x < underflow;
  x = select(vanishes, 0, select(x > overflow, overflow, x));
#ifdef __AVX512F__
  if constexpr (sizeof(T) == 8) return select(vanishes, 0, exp_to_normal(x));
#endif
  const auto ordinary = abs(x) < (sizeof(T) == 4 ? 80 : 700);
  pack<T> result = exp_to_normal(x);
  if (!all(ordinary)) result = select(ordinary, result, hn::Exp(typename pack<T>::tag(), x.raw));
  return select(vanishes, 0, result);
}

template <class T>
KULLBACK_HD pack<T> expm1_of_moderate(pack<T> x) {
#ifdef __AVX512F__
  if constexpr (sizeof(T) == 8) return hn::Vec512<T>{avx512::expm1(x.raw.raw)};
#endif
  return hn::Expm1(typename pack<T>::tag(), x.raw);
}

/// For x in [-inf, inf]; within 4 ULP.
template <class T>
KULLBACK_HD pack<T> expm1(pack<T> x) {
  const pack<T> near = expm1_of_moderate(min(max(x, -60), 60));
  return any(x > 60) ? select(x > 60, exp(x), near) : near;
}

/// For x in [-inf, inf]; within 3 ULP.
template <class T>
KULLBACK_HD pack<T> atan(pack<T> x) {
  return hn::Atan(typename pack<T>::tag(), x.raw);
}

/// For x in [-39000, 39000]; within 3 ULP.
template <class T>
KULLBACK_HD pack<T> sin_of_moderate(pack<T> x) {
  return hn::Sin(typename pack<T>::tag(), x.raw);
}
template <class T>
KULLBACK_HD pack<T> cos_of_moderate(pack<T> x) {
  return hn::Cos(typename pack<T>::tag(), x.raw);
}

}  // namespace HWY_NAMESPACE
}  // namespace kullback::math
