#pragma once

#include "kernels/math/normal_tails.hpp"
#include "kernels/math/saddle_point.hpp"

// The regularised incomplete beta and gamma functions, in logarithms and at any size.

namespace kullback::math {

/// x^a y^b / B_x(a, b), by the continued fraction of DiDonato and Morris (ACM TOMS 708). Written
/// in `gap`, it does not cancel at large counts. It converges quickly for gap > x - y.
template <class V, class Mask>
KULLBACK_HD V beta_fraction(trials<V> t, Mask wanted) {
  // Terms are scaled to about 1, so that four steps of the recurrence need no rescaling, and with
  // it no division that the next step must wait for.
  const V size = abs(t.gap) + 2, unit = 1 / size;
  V inverse = 1 / (t.a + 1);
  V result = t.a * (t.gap + 1) * inverse;
  V numerator = result * unit, denominator = 1, last_numerator = 1, last_denominator = 0;
  for (double m = 1; any(wanted) && m < 20000;) {
    for (int step = 0; step < 4; ++step, ++m) {
      const V next_inverse = 1 / (t.a + (2 * m + 1));
      const V shared = (m * unit) * ((t.b - m) * t.x) * inverse;
      const V above = (t.a + (m - 1)) * inverse * ((t.a + t.b + (m - 1)) * t.x * unit) * shared;
      const V beside =
          mul_add((t.a + m) * next_inverse, mul_add(V(m), 1 + t.y, t.gap + 1), V(m)) * unit +
          shared;
      const V next_numerator = mul_add(beside, numerator, above * last_numerator);
      const V next_denominator = mul_add(beside, denominator, above * last_denominator);
      last_numerator = numerator;
      last_denominator = denominator;
      numerator = next_numerator;
      denominator = next_denominator;
      inverse = next_inverse;
    }
    const V scale = 1 / denominator;
    numerator *= scale;
    last_numerator *= scale;
    last_denominator *= scale;
    denominator = 1;
    result = select(wanted, numerator * size, result);
    wanted =
        wanted && abs(numerator * last_denominator - last_numerator) > 1e-15 * abs(last_numerator);
  }
  return result;
}

/// The reciprocal of `beta_fraction` within a few deviations of the centre of a huge count, where
/// the fraction would take thousands of steps. Expands the integrand about a normal density.
template <class V>
KULLBACK_HD_OUTLINED V beta_near_centre(trials<V> t, V variance) {
  const V unit = 1 / sqrt(variance);
  const V z = t.gap * unit;
  const V xy = t.x * t.y;
  const V c3 = (t.y - t.x) * unit / 6;
  const V c4 = (6 * xy - 1) * unit * unit / 24;
  const V c5 = (t.y - t.x) * (1 - 12 * xy) * unit * unit * unit / 120;
  V moment[10];  // Of exp(-z s - s^2 / 2) over s > 0.
  moment[0] = mills_ratio(z);
  moment[1] = 1 - z * moment[0];
  for (int k = 1; k < 9; ++k) moment[k + 1] = k * moment[k - 1] - z * moment[k];
  return unit * (moment[0] + c3 * moment[3] + c4 * moment[4] + c5 * moment[5] +
                 c3 * (c3 / 2 * moment[6] + c4 * moment[7] + c3 * c3 / 6 * moment[9]));
}

/// log Gamma(b + a) - log Gamma(b) for a < 1e-3, with an error relative to a.
template <class V>
KULLBACK_HD_OUTLINED V log_gamma_nudge(V b, V a) {
  V growth = 0;  // The product of 1 + a / (b + j), less 1.
  for (int j = 0; j < 12; ++j) growth += (1 + growth) * a / (b + j);
  const V shifted = b + 12;
  const V square = 1 / ((shifted + a / 2) * (shifted + a / 2));
  const V series = polynomial(square, -1. / 12, 1. / 120, -1. / 252, 1. / 240, -1. / 132);
  return (shifted - 0.5) * log1p(a / shifted) + a * (log(shifted + a) - 1 + square * series) -
         log1p(growth);
}

/// log I_x(a, b) for a < 1e-3. It is then near 0, and its complement needs all its digits.
template <class V>
KULLBACK_HD_OUTLINED V log_beta_of_small_shape(trials<V> t) {
  V term = 1, sum = 0;
  for (double j = 1; j < 56; ++j) {
    term *= (j - t.b) * t.x / j;
    sum += term / (t.a + j);
  }
  return t.a * log(t.x) + log_gamma_nudge(t.b, t.a) - log_gamma_nudge(V(1), t.a) + log1p(t.a * sum);
}

/// The tails of a Beta(a, b) variable at x, given `log_term` = log(x^a y^b / B(a, b)).
template <class V>
KULLBACK_HD_OUTLINED log_tails<V> beta_tails(trials<V> t, V log_term) {
  const auto flip = t.gap < t.x - t.y;
  t = {select(flip, t.b, t.a), select(flip, t.a, t.b), select(flip, t.y, t.x),
       select(flip, t.x, t.y), select(flip, -t.gap, t.gap)};
  const V variance = (t.a + t.b) * t.x * t.y;
  const auto central = variance > 1e7 && t.gap < 3 * sqrt(variance);
  const auto possible = log_term > -infinity;

  V below = log_term - log(beta_fraction(t, possible && !central));
  if (any(central)) below = select(central, log_term + log(beta_near_centre(t, variance)), below);
  if (const auto small = t.a < 1e-3; any(small))
    below = select(small, log_beta_of_small_shape(t), below);
  below = select(possible, below, V(-infinity));
  return swapped_where<V>(flip, {below, log_complement(below)});
}

template <class V>
KULLBACK_HD log_tails<V> beta_tails(trials<V> t) {
  return beta_tails(t, log_beta_term(t));
}

/// The tails of a Gamma(shape, 1) variable at z, with gap = shape - z: a beta with a huge b.
template <class V>
KULLBACK_HD log_tails<V> gamma_tails(V shape, V z, V gap) {
  constexpr double huge = 0x1p130;
  return beta_tails<V>({shape, V(huge), min(z / huge, V(1e-17)), V(1), gap},
                       log_poisson_term(shape, z, gap) + log(shape));
}

}  // namespace kullback::math
