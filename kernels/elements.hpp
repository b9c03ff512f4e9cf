#pragma once

#include "kernels/math/scalar.hpp"
#include "kernels/type_list.hpp"
#include "kullback/elements.hpp"

// Conversions between the stored types and the computed ones, for every back end.

namespace kullback {

/// In the order of `element`.
using stored_types =
    type_list<std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t, std::int8_t, std::int16_t,
              std::int32_t, std::int64_t, bfloat16, float16, float, double>;

constexpr bool is_floating(element type) { return type >= element::bfloat16; }
/// Whether float32 holds every value of a floating type.
constexpr bool fits_float32(element type) { return is_floating(type) && type != element::float64; }

/// Calls the visitor with a value of the type.
KULLBACK_EITHER_SIDE
template <class Visitor>
KULLBACK_HD void visit_element(element type, Visitor&& visitor) {
  stored_types::visit(static_cast<int>(type), visitor);
}

/// The same for a type that `fits_float32`.
KULLBACK_EITHER_SIDE
template <class Visitor>
KULLBACK_HD void visit_short_float(element type, Visitor&& visitor) {
  if (type == element::bfloat16) {
    visitor(bfloat16{});
  } else if (type == element::float16) {
    visitor(float16{});
  } else {
    visitor(float{});
  }
}

/// The same with an unsigned integer of the type's size, for code that only moves elements.
template <class Visitor>
void visit_size(element type, Visitor&& visitor) {
  type_list<std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t>::visit(
      std::countr_zero<unsigned>(size_of(type)), visitor);
}

/// From the bits of a float16, in 32-bit integers or a vector of them.
template <class Bits>
KULLBACK_HD auto float_from_half(Bits half) {
  using namespace math;
  const auto size = from_bits((half & Bits(0x7fff)) << 13) * 0x1p112F;
  const Bits beyond = to_bits(select(size < 65536.0F, size, from_bits(Bits(0x7f800000))));
  return from_bits(to_bits(size) | beyond | (half >> 15) << 31);
}

/// The bits of the nearest bfloat16, extended by their sign.
template <class V>
KULLBACK_HD math::bits_of<V> bfloat16_bits(V value) {
  using namespace math;
  using bits = bits_of<V>;
  const bits whole = to_bits(select(abs(value) <= V(infinity), value, V(not_a_number)));
  return (whole + bits(0x7fff) + (whole >> 16 & bits(1))) >> 16;
}

template <class T, class Stored>
KULLBACK_HD T widened(Stored value) {
  if constexpr (std::is_same_v<Stored, bfloat16>) {
    return std::bit_cast<float>(std::uint32_t{value.bits} << 16);
  } else if constexpr (std::is_same_v<Stored, float16>) {
#ifdef __CUDA_ARCH__
    float wide;
    asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(value.bits));
    return wide;
#else
    return float_from_half<std::int32_t>(value.bits);
#endif
  } else {
    return static_cast<T>(value);
  }
}

/// The nearest value of a floating type, with ties to even.
template <class Stored, class T>
KULLBACK_HD Stored narrowed(T wide) {
  if constexpr (std::is_same_v<Stored, bfloat16>) {
    return {static_cast<std::uint16_t>(bfloat16_bits(static_cast<float>(wide)))};
  } else if constexpr (std::is_same_v<Stored, float16>) {
    const auto value = static_cast<float>(wide);
#ifdef __CUDA_ARCH__
    float16 half;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half.bits) : "f"(value));
    return half;
#else
    const float size = std::abs(value) < 65536 ? std::abs(value) : 65536;
    // Adding this leaves the 11 bits of a half at the bottom.
    const int rounder =
        math::max(math::to_bits(size) & 0x7f800000, math::to_bits(0x1p-14F)) + (13 << 23);
    const int steps = math::to_bits(size + math::from_bits(rounder)) - rounder;
    const int bits = std::isnan(value) ? 0x7e00 : steps + ((rounder >> 23) - 126) * 1024;
    return {static_cast<std::uint16_t>(bits | (std::signbit(value) ? 0x8000 : 0))};
#endif
  } else {
    return static_cast<Stored>(wide);
  }
}

/// One element, for code that need not be fast.
template <class T>
KULLBACK_HD T read_element(element type, const void* first, std::int64_t offset) {
  T value = 0;
  visit_element(type, [&]<class Stored>(Stored) {
    value = widened<T>(static_cast<const Stored*>(first)[offset]);
  });
  return value;
}
template <class T = double>
KULLBACK_HD T value_at(const any_input& view, std::int64_t row, std::int64_t column) {
  return read_element<T>(view.type, view.data, row * view.row_stride + column * view.column_stride);
}

/// The same into a floating type.
template <class T>
KULLBACK_HD void set_value(const any_output& view, std::int64_t row, std::int64_t column, T value) {
  if (view.type == element::float64) {
    view.as<double>()(row, column) = value;
  } else {
    visit_short_float(view.type, [&]<class Stored>(Stored) {
      view.as<Stored>()(row, column) = narrowed<Stored>(value);
    });
  }
}

}  // namespace kullback
