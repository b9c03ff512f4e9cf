#pragma once

#include "kernels/math/log_space.hpp"

namespace kullback::math {

/// The log of the sum of (1 + k / q)^-s over the first `count` whole numbers k from 0, for s > 1
/// and q > 0, by Euler and Maclaurin. With an infinite count that sum is q^s times Hurwitz's zeta.
/// Nothing cancels as s falls to 1.
template <class V>
KULLBACK_HD_OUTLINED V log_power_sum(V s, V q, V count) {
  constexpr int direct = 10;
  const V step = 1 / q, start = q + direct;
  const auto power = [&](V log_base) {
    return exp_to_normal(max(-s * log_base, V(negligible_log)));
  };
  // Half a term and the odd derivatives at x, as multiples of the term there.
  const auto end_part = [&](V x) {
    constexpr double bernoulli[] = {1. / 12,         -1. / 720,     1. / 30240,
                                    -1. / 1209600,   1. / 47900160, -691. / 1307674368000,
                                    1. / 74724249600};
    const V inverse = 1 / x, rate = min(s * inverse, V(1e3));
    V sum = 0.5, factor = rate;
    for (int j = 0; j < 7; ++j) {
      sum += bernoulli[j] * factor;
      factor *= (rate + (2 * j + 1) * inverse) * (rate + (2 * j + 2) * inverse);
    }
    return sum;
  };

  V rest = start / (s - 1) + end_part(start);
  if (const auto finite = count < infinity; any(finite)) {
    const V growth = quick_log1p(max(count - direct, V(0)) / start);
    const V integral = start * expm1_of_moderate(max((1 - s) * growth, V(-60))) / (1 - s);
    rest = select(finite, integral + (end_part(start) - power(growth) * end_part(q + count)), rest);
  }
  V sum = 0;
  for (int k = direct; k > 0; --k) {
    const V term = power(quick_log1p(k * step));
    sum += select(count > k, k == direct ? term * rest : term, V(0));
  }
  return select(count > 0, quick_log1p(sum), V(-infinity));
}

}  // namespace kullback::math
