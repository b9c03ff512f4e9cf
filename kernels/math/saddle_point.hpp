#pragma once

#include "kernels/math/log_space.hpp"

// Log-masses as sums of terms that do not cancel, so they hold at any count. The approach is from
// C. Loader, "Fast and accurate computation of binomial probabilities" (2000).

namespace kullback::math {

/// log x! - (x log x - x) for x >= 0, to an absolute error of 1e-14.
template <class V>
KULLBACK_HD_OUTLINED V factorial_remainder(V x) {
  const auto small = x < 8;  // Stirling's series needs 8 or more, so these are shifted up.
  const V shifted = select(small, x + 8, x);
  const V inverse = quick_inverse(shifted);
  const V log_shifted = quick_log(shifted);
  const V series = polynomial(inverse * inverse, 1. / 12, -1. / 360, 1. / 1260, -1. / 1680,
                              1. / 1188, -691. / 360360, 1. / 156, -3617. / 122400);
  const V remainder = log_root_two_pi + 0.5 * log_shifted + series * inverse;
  if (!any(small)) return remainder;

  V product = 1;
  for (int j = 1; j < 8; ++j) product *= (x + j) * inverse;
  const V back = x * quick_log(shifted / max(x, V(1e-300))) - quick_log(product) - 8;
  return select(x == 0, V(0), select(small, remainder + back, remainder));
}

template <class V>
KULLBACK_HD_OUTLINED V extreme_deviance(V x, V mean, V gap) {
  return select(x == 0 || mean == infinity, mean, x * log_quotient(x, mean) - gap);
}

/// x log(x / mean) - x + mean, to a relative error of 2e-14. The caller supplies gap = x - mean,
/// since it can often form that more accurately than `mean` itself.
template <class V>
KULLBACK_HD_MEDIUM V deviance(V x, V mean, V gap) {
  const V total = x + mean;
  const auto close = mul_add(abs(gap), V(8), V(1e-300)) < total;
  V result = 0;
  if (any(close)) {
    const V s = gap * quick_inverse(total);
    const V s2 = s * s;
    const V series =
        polynomial(s2, 2. / 3, 2. / 5, 2. / 7, 2. / 9, 2. / 11, 2. / 13, 2. / 15, 2. / 17);
    result = s * mul_add(x * s2, series, gap);
    if (all(close)) return result;
  }
  const V far = mul_add(x, quick_log(x * quick_inverse(mean)), -gap);
  const auto ordinary = abs(far) < infinity;
  return select(close, result,
                all(ordinary) ? far : select(ordinary, far, extreme_deviance(x, mean, gap)));
}

/// log Gamma(a + by) - log Gamma(a), to an accuracy that follows `by` rather than a.
template <class V>
KULLBACK_HD_OUTLINED V log_gamma_change(V a, V by) {
  const V b = a + by;
  return deviance(b, a, by) + by * log(a) + (factorial_remainder(b) - factorial_remainder(a)) -
         log_quotient(b, a);
}

/// a successes and b failures, of chances x and y = 1 - x. gap = a y - b x is how far a exceeds
/// its expectation. The counts need not be whole.
template <class V>
struct trials {
  V a, b, x, y, gap;
};

template <class V>
KULLBACK_HD V deviance(trials<V> t) {
  // An expectation that underflows is not 0, which would make a tiny count impossible.
  const V n = t.a + t.b, least = std::numeric_limits<double>::denorm_min();
  return deviance(t.a, max(n * t.x, min(t.x, least)), t.gap) +
         deviance(t.b, max(n * t.y, min(t.y, least)), -t.gap);
}

/// The greatest log of x^a (1 - x)^b, within a few ULP, for a, b > 0.
template <class V>
KULLBACK_HD V log_peak_of_trials(V a, V b) {
  return -(a * log1p(b / a) + b * log1p(a / b));
}

/// log of (a + b)! / (a! b!) x^a y^b, given the `factorial_remainder` of a.
template <class V>
KULLBACK_HD_OUTLINED V log_binomial_term(trials<V> t, V remainder_of_a) {
  return factorial_remainder(t.a + t.b) - remainder_of_a - factorial_remainder(t.b) - deviance(t);
}
template <class V>
KULLBACK_HD V log_binomial_term(trials<V> t) {
  return log_binomial_term(t, factorial_remainder(t.a));
}

/// log of x^a y^b / B(a, b), for a, b > 0.
template <class V>
KULLBACK_HD V log_beta_term(trials<V> t) {
  return log_binomial_term(t) + log(min(t.a, t.b) * (max(t.a, t.b) / (t.a + t.b)));
}

/// log of mean^k exp(-mean) / k!, with gap = k - mean.
template <class V>
KULLBACK_HD V log_poisson_term(V k, V mean, V gap) {
  return -deviance(k, mean, gap) - factorial_remainder(k);
}

/// The digamma function for x > 0, to an absolute error of 1e-14 from 1 up.
template <class V>
KULLBACK_HD V digamma(V x) {
  V steps = 0;
  for (int j = 0; j < 10; ++j) steps += 1 / (x + j);
  const V inverse = 1 / (x + 10);
  const V square = inverse * inverse;
  const V series =
      polynomial(square, 1. / 12, -1. / 120, 1. / 252, -1. / 240, 1. / 132, -691. / 32760);
  return log(x + 10) - 0.5 * inverse - square * series - steps;
}

}  // namespace kullback::math
