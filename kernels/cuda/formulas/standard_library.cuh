#pragma once

// NVRTC has no standard library, and CUDA's own headers need not be installed where it runs. Each
// standard header that ours include stands for this one, which has the little that they use.

namespace std {

using int32_t = int;
using int64_t = long;
using size_t = decltype(sizeof(0));

template <bool condition, class Yes, class No>
struct conditional {
  using type = Yes;
};
template <class Yes, class No>
struct conditional<false, Yes, No> {
  using type = No;
};
template <bool condition, class Yes, class No>
using conditional_t = typename conditional<condition, Yes, No>::type;
template <class T>
struct type_identity {
  using type = T;
};
template <class...>
using void_t = void;

template <class A, class B>
inline constexpr bool is_same_v = false;
template <class T>
inline constexpr bool is_same_v<T, T> = true;
template <class T>
inline constexpr bool is_empty_v = __is_empty(T);
template <class T>
concept floating_point = is_same_v<T, float> || is_same_v<T, double>;
template <class T>
inline constexpr bool is_arithmetic_v =
    floating_point<T> || is_same_v<T, int> || is_same_v<T, long> || is_same_v<T, unsigned>;

template <class To, class From>
constexpr To bit_cast(const From& from) {
  return __builtin_bit_cast(To, from);
}

template <class T>
struct numeric_limits;
template <>
struct numeric_limits<double> {
  static constexpr double infinity() { return bit_cast<double>(0x7ff0000000000000); }
  static constexpr double quiet_NaN() { return bit_cast<double>(0x7ff8000000000000); }
  static constexpr double denorm_min() { return 0x1p-1074; }
  static constexpr double min() { return 0x1p-1022; }
  static constexpr double max() { return 0x1.fffffffffffffp1023; }
};
template <>
struct numeric_limits<long> {
  static constexpr long max() { return 0x7fffffffffffffff; }
};

namespace numbers {
inline constexpr double ln2 = 0.693147180559945309417, pi = 3.14159265358979323846;
}

struct string_view {
  constexpr string_view(const char* text = "") : data(text) {}
  constexpr bool operator==(string_view other) const {
    int i = 0;
    while (data[i] != 0 && data[i] == other.data[i]) ++i;
    return data[i] == other.data[i];
  }
  const char* data;
};

using ::abs, ::atan, ::cos, ::exp, ::exp2, ::expm1, ::floor, ::fma, ::frexp, ::log, ::log1p, ::sin,
    ::sqrt;

}  // namespace std
