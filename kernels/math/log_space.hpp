#pragma once

#include "kernels/math/logarithms.hpp"

// Arithmetic on probabilities that are held as logarithms.

namespace kullback::math {

inline constexpr double log_root_two_pi = 0.918938533204672741780;

/// A probability below exp of this adds nothing to a sum, and keeping above it avoids subnormals.
inline constexpr double negligible_log = -600;

/// A probability and its logarithm. Where the value is negligible only the logarithm is accurate.
template <class V>
struct probability {
  V value, log;
};

template <class V>
KULLBACK_HD probability<V> from_log(V log) {
  return {exp_to_normal(max(log, V(negligible_log))), log};
}

/// log P(X < x) and log P(X >= x), each accurate however small its probability. One that is
/// near 0 has only an absolute accuracy.
template <class V>
struct log_tails {
  V below, above;
};

template <class V>
KULLBACK_HD log_tails<V> swapped(log_tails<V> tails) {
  return {tails.above, tails.below};
}

template <class V, class Mask>
KULLBACK_HD log_tails<V> swapped_where(Mask swap, log_tails<V> tails) {
  return {select(swap, tails.above, tails.below), select(swap, tails.below, tails.above)};
}

/// log(1 - exp(x)) for x <= 0, to an absolute error of 1e-15 near 0.
template <class V>
KULLBACK_HD_MEDIUM V log_complement(V x) {
  return quick_log(abs(expm1_of_moderate(min(max(x, V(-60)), V(0)))));
}

template <class V>
KULLBACK_HD log_tails<V> from_above(V above) {
  return {log_complement(above), above};
}

/// log(1 + a) for a in [-1, inf], to a relative error of 4e-15, with no division.
template <class V>
KULLBACK_HD V quick_log1p(V a) {
  // Beside 0, 2 atanh(a / (2 + a)) keeps the digits that the sum would lose.
  const auto small = abs(a) < 0.125;
  const V far = quick_log(1 + a);
  if (!any(small)) return far;
  const V s = a * quick_inverse(2 + a);
  return select(small, s * polynomial(s * s, 2., 2. / 3, 2. / 5, 2. / 7, 2. / 9, 2. / 11, 2. / 13),
                far);
}

/// log(exp(a) + exp(b)), to an absolute error of 5e-16.
template <class V>
KULLBACK_HD V log_add(V a, V b) {
  const V high = max(a, b);
  const V gap = min(a, b) - high;  // NaN when both are -inf, which the comparison absorbs.
  return high + quick_log(1 + exp_to_normal(select(gap > -40, gap, V(-40))));
}

template <class V>
KULLBACK_HD_OUTLINED V log_of_extreme_quotient(V a, V b) {
  const V low = min(a, b), high = max(a, b);
  const V excess = (high - low) / low;
  const V size = select(excess < infinity, log1p(excess), log(high) - log(low));
  return select(a < b, -size, size);
}

/// log(a / b) for a, b >= 0, accurate when they are close and when the quotient overflows.
template <class V>
KULLBACK_HD_MEDIUM V log_quotient(V a, V b) {
  const auto ordinary = min(a, b) > 1e-140 && max(a, b) < 1e140;
  const V result = log_ratio(a, b);
  return all(ordinary) ? result : select(ordinary, result, log_of_extreme_quotient(a, b));
}

/// factor * logarithm, with 0 * log 0 = 0.
template <class V>
KULLBACK_HD V times_log(V factor, V logarithm) {
  return select(factor == 0, V(0), factor * logarithm);
}

}  // namespace kullback::math
