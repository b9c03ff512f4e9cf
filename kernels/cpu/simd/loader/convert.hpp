#pragma once

#include "kernels/cpu/simd/strips.hpp"
#include "kernels/elements.hpp"

namespace kullback::cpu::KULLBACK_ISA {

/// A vector's worth of contiguous elements, as the computed type.
template <class T, class Stored>
KULLBACK_HD pack<T> load_as(const Stored* source) {
  const typename pack<T>::tag tag;
  const hn::Rebind<std::int32_t, decltype(tag)> integers;
  const hn::Rebind<float, decltype(tag)> floats;
  const auto loaded = [&]<class Lane>(Lane) KULLBACK_INLINE {
    return hn::LoadU(hn::Rebind<Lane, decltype(tag)>(), reinterpret_cast<const Lane*>(source));
  };
  const auto from_floats = [&](auto narrow) KULLBACK_INLINE -> pack<T> {
    if constexpr (sizeof(T) == 4) return narrow;
    if constexpr (sizeof(T) == 8) return hn::PromoteTo(tag, narrow);
  };
  const auto from_integers = [&](auto narrow) KULLBACK_INLINE -> pack<T> {
    if constexpr (sizeof(T) == 4) return hn::ConvertTo(tag, narrow);
    if constexpr (sizeof(T) == 8) return hn::PromoteTo(tag, narrow);
  };
  if constexpr (std::is_same_v<Stored, T>) {
    return pack<T>::load(source);
  } else if constexpr (std::is_same_v<Stored, float>) {
    return from_floats(loaded(float{}));
  } else if constexpr (std::is_same_v<Stored, bfloat16>) {
    const auto bits = hn::PromoteTo(integers, loaded(std::uint16_t{}));
    return from_floats(hn::BitCast(floats, hn::ShiftLeft<16>(bits)));
#ifdef __F16C__
  } else if constexpr (std::is_same_v<Stored, float16>) {
    return from_floats(hn::PromoteTo(floats, loaded(hwy::float16_t{})));
#else
  } else if constexpr (std::is_same_v<Stored, float16> && sizeof(T) == 4) {
    // Highway's own takes an infinity for a number.
    return float_from_half(pack<std::int32_t>(hn::PromoteTo(integers, loaded(std::uint16_t{}))));
#endif
  } else if constexpr (std::is_integral_v<Stored> && sizeof(Stored) < 4) {
    return from_integers(hn::PromoteTo(integers, loaded(Stored{})));
  } else if constexpr (std::is_same_v<Stored, std::int32_t>) {
    return from_integers(loaded(Stored{}));
  } else if constexpr (std::is_same_v<Stored, std::int64_t> && sizeof(T) == 8) {
    return hn::ConvertTo(tag, loaded(Stored{}));
  } else {
    T values[lanes<T>];
    KULLBACK_UNROLLED
    for (int lane = 0; lane < lanes<T>; ++lane) values[lane] = widened<T>(source[lane]);
    return pack<T>::load(values);
  }
}

/// Copies rows of any type and strides to contiguous ones of the computed type.
template <class T>
void copy_densely(const any_input& rows, const matrix_view<T>& copy);

/// The reverse, into the first row of a floating type.
template <class T>
void store_row(const T* values, const any_output& row);

}  // namespace kullback::cpu::KULLBACK_ISA
