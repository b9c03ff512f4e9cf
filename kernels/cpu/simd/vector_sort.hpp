#pragma once

// Highway's vectorised quicksort, from its headers alone. Include this before any of Highway.
#define VQSORT_ONLY_STATIC 1

#include <hwy/contrib/sort/traits-inl.h>
#include <hwy/contrib/sort/vqsort-inl.h>

#include <cmath>
#include <cstring>
#include <span>

#include "kernels/math/simd.hpp"

#if HWY_MAJOR == 1 && HWY_MINOR == 0 && HWY_PATCH < 5
// These versions leave the seeding of the pivots to a compiled library.
inline void hwy::Sorter::Fill24Bytes(const void*, std::size_t, void* bytes) {
  constexpr std::uint64_t seed[] = {0x9e3779b97f4a7c15, 0xbf58476d1ce4e5b9, 0x94d049bb133111eb};
  std::memcpy(bytes, seed, sizeof seed);
}
#endif

namespace kullback::cpu::KULLBACK_ISA {

/// Highway 1.0.3 takes x - epsilon for the double before x, which leaves tiny values unsorted.
struct rising : math::hn::detail::OrderAscending<double> {
  template <class Tag>
  math::hn::Vec<Tag> PrevValue(Tag tag, math::hn::Vec<Tag> key) const {
    return math::hn::Set(tag, std::nextafter(math::hn::GetLane(key), -math::infinity));
  }
};

/// The values are finite.
inline void vector_sort(std::span<double> values) {
  namespace hn = math::hn;
  if (values.empty()) return;
  // Highway tells -0 from 0 in some tests and not in others, and then finds no pivot among them.
  for (double& value : values) value += 0.0;
  alignas(64) double scratch[512];
  hn::Sort(hn::ScalableTag<double>(), hn::detail::SharedTraits<hn::detail::TraitsLane<rising>>(),
           values.data(), values.size(), scratch);
}

}  // namespace kullback::cpu::KULLBACK_ISA
