#pragma once

#include "kernels/math/beta_binomial_tails.hpp"
#include "kernels/math/beta_tails.hpp"
#include "kernels/math/power_sum.hpp"

// The steps that a formula is compiled into. The CPU interprets them on vectors, and the GPU's code
// calls them by name. Each takes any argument, and keeps a NaN.

namespace kullback::formula::operations {

using math::all;
using math::any;
using math::infinity;
using math::not_a_number;
using math::select;

template <class V>
KULLBACK_HD V load(const double* source) {
  if constexpr (math::traits<V>::lanes == 1) {
    return *source;
  } else {
    return V::load(source);
  }
}
template <class V>
KULLBACK_HD void store(V value, double* target) {
  if constexpr (math::traits<V>::lanes == 1) {
    *target = value;
  } else {
    value.store(target);
  }
}

template <class V>
KULLBACK_HD auto is_number(V a) {
  return a == a;  // NOLINT(misc-redundant-expression): only a NaN differs from itself.
}

// clang-format off
template <class V> KULLBACK_HD V add(V a, V b) { return a + b; }
template <class V> KULLBACK_HD V subtract(V a, V b) { return a - b; }
template <class V> KULLBACK_HD V multiply(V a, V b) { return a * b; }
template <class V> KULLBACK_HD V divide(V a, V b) { return a / b; }
template <class V> KULLBACK_HD V multiply_add(V a, V b, V c) { using math::mul_add; return mul_add(a, b, c); }
template <class V> KULLBACK_HD V negate(V a) { return -a; }
template <class V> KULLBACK_HD V square(V a) { return a * a; }
template <class V> KULLBACK_HD V absolute(V a) { using math::abs; return abs(a); }
template <class V> KULLBACK_HD V root(V a) { using math::sqrt; return sqrt(a); }
template <class V> KULLBACK_HD V round_down(V a) { using math::floor; return floor(a); }
template <class V> KULLBACK_HD V lesser(V a, V b) { return select(a < b || !is_number(a), a, b); }
template <class V> KULLBACK_HD V greater(V a, V b) { return select(a > b || !is_number(a), a, b); }
template <class V> KULLBACK_HD V less(V a, V b) { return select(a < b, V(1), V(0)); }
template <class V> KULLBACK_HD V less_equal(V a, V b) { return select(a <= b, V(1), V(0)); }
template <class V> KULLBACK_HD V equal(V a, V b) { return select(a == b, V(1), V(0)); }
template <class V> KULLBACK_HD V pick(V condition, V yes, V no) { return select(condition == 0, no, yes); }
// clang-format on

/// exp(a) for a <= 700. Below -700 it is 0, which avoids subnormals.
template <class V>
KULLBACK_HD V bounded_exp(V a) {
  const auto vanishes = a < -700;
  return select(vanishes, V(0), math::exp_to_normal(select(vanishes, V(0), a)));
}
template <class V>
KULLBACK_HD V exp(V a) {
  const auto large = a > 700;
  if (!any(large)) return bounded_exp(a);
  const V half = bounded_exp(select(a > 1400, V(700), 0.5 * a));
  return select(large, half * half, bounded_exp(a));
}

/// With a relative accuracy near 1 too.
template <class V>
KULLBACK_HD V log(V a) {
  return select(a < 0, V(not_a_number), math::log(a));
}
template <class V>
KULLBACK_HD V quick_log(V a) {
  if constexpr (math::traits<V>::lanes == 1) return math::quick_log(a);
  return select(a < 0, V(not_a_number), math::quick_log(a));
}
template <class V>
KULLBACK_HD V log1p(V a) {
  if constexpr (math::traits<V>::lanes == 1) return math::quick_log1p(a);
  return select(a < -1, V(not_a_number), math::quick_log1p(a));
}
template <class V>
KULLBACK_HD V expm1(V a) {
  return select(is_number(a), math::expm1(a), a);
}

/// `quick` where it is `ordinary`, and otherwise the standard library's, a lane at a time.
template <class V, class Mask, class Exact>
KULLBACK_HD V or_by_lanes(Mask ordinary, V quick, V a, Exact exact) {
  if (all(ordinary)) return quick;
  double lanes[math::traits<V>::lanes];
  store(a, lanes);
  for (double& lane : lanes) lane = exact(lane);
  return select(ordinary, quick, load<V>(lanes));
}
template <class V>
KULLBACK_HD V sin(V a) {
  if constexpr (math::traits<V>::lanes == 1) {
    return std::sin(a);
  } else {
    return or_by_lanes(absolute(a) < 3e4, sin_of_moderate(a), a,
                       [](double x) { return std::sin(x); });
  }
}
template <class V>
KULLBACK_HD V cos(V a) {
  if constexpr (math::traits<V>::lanes == 1) {
    return std::cos(a);
  } else {
    return or_by_lanes(absolute(a) < 3e4, cos_of_moderate(a), a,
                       [](double x) { return std::cos(x); });
  }
}
template <class V>
KULLBACK_HD V tan(V a) {
  return operations::sin(a) / operations::cos(a);
}
template <class V>
KULLBACK_HD V atan(V a) {
  return select(is_number(a), math::atan(a), a);
}
template <class V>
KULLBACK_HD V tanh(V a) {
  const V fall = operations::expm1(-2 * absolute(a)), size = -fall / (2 + fall);
  return select(a < 0, -size, size);
}

/// erfc(a) exp(max(a, 0)^2).
template <class V>
KULLBACK_HD V scaled_erfc(V a) {
  const V size = 0.7978845608028654 * math::mills_ratio(1.4142135623730951 * absolute(a));
  return any(a < 0) ? select(a < 0, 2 - size * bounded_exp(-a * a), size) : size;
}
template <class V>
KULLBACK_HD V erf(V a) {
  const V size = 1 - scaled_erfc(absolute(a)) * bounded_exp(-a * a);
  const V series = math::polynomial(a * a, 1., -1. / 3, 1. / 10, -1. / 42, 1. / 216, -1. / 1320,
                                    1. / 9360, -1. / 75600, 1. / 685440);
  return select(absolute(a) < 0.25, 1.1283791670955126 * a * series, select(a < 0, -size, size));
}

KULLBACK_CONSTANTS(stirling_terms, 1. / 12, -1. / 360, 1. / 1260, -1. / 1680, 1. / 1188,
                   -691. / 360360, 1. / 156, -3617. / 122400);

/// For a >= 0, by Stirling's series from 8 up.
template <class V>
KULLBACK_HD V log_gamma_of_positive(V a) {
  const auto small = a < 8;
  const V z = select(small, a + 8, a), inverse = math::quick_inverse(lesser(z, V(1e299)));
  const V series = math::polynomial(inverse * inverse, KULLBACK_CONSTANTS_OF(stirling_terms));
  const V result = multiply_add(z - 0.5, math::quick_log(z) - 1,
                                multiply_add(series, inverse, V(math::log_root_two_pi - 0.5)));
  if (!any(small)) return result;
  const V outer = a * (a + 7);
  return select(small, result - math::quick_log(outer * (outer + 6) * (outer + 10) * (outer + 12)),
                result);
}
template <class V>
KULLBACK_HD_OUTLINED V log_gamma_reflected(V a) {
  constexpr double pi = 3.141592653589793;
  const V sine = operations::sin(pi * absolute(a - round_down(a + 0.5)));
  return operations::log(pi / sine) - log_gamma_of_positive(1 + absolute(a));
}
/// log |Gamma(a)|.
template <class V>
KULLBACK_HD V log_gamma(V a) {
  const V direct = log_gamma_of_positive(absolute(a));
  return any(a < 0) ? select(a < 0, log_gamma_reflected(a), direct) : direct;
}
/// 1 at a pole.
template <class V>
KULLBACK_HD V gamma_sign(V a) {
  const V whole = round_down(a);
  return select(a < 0 && a != whole && whole != 2 * round_down(0.5 * whole), V(-1), V(1));
}
/// log |Gamma(a + by) / Gamma(a)|, whose two terms would cancel far out in a tail.
template <class V>
KULLBACK_HD_OUTLINED V log_gamma_ratio(V a, V by) {
  const V b = a + by;
  const auto large = a > 1000 && b > 1000;
  V change = 0;
  if (any(large)) {
    const auto series = [](V z) { return (1. / 12 - 1. / 360 / (z * z)) / z; };
    change = (a - 0.5) * operations::log1p(by / a) + by * (math::quick_log(b) - 1) +
             (series(b) - series(a));
  }
  return all(large) ? change : select(large, change, log_gamma(b) - log_gamma(a));
}

/// The sign of base^exponent, or NaN if that is not real.
template <class V>
KULLBACK_HD V power_sign(V base, V exponent) {
  const V odd = exponent - 2 * round_down(0.5 * exponent);
  return select(base < 0, select(odd == 0, V(1), select(odd == 1, V(-1), V(not_a_number))), V(1));
}
/// a b, where either may be the logarithm of 0 and the other 0.
template <class V>
KULLBACK_HD V times_log(V a, V b) {
  return select((a == 0 && is_number(b)) || (b == 0 && is_number(a)), V(0), a * b);
}

/// (a exp(u) + b exp(v)) / exp(max(u, v)), given u - v. That is NaN if both are -inf.
template <class V>
KULLBACK_HD V blend(V a, V b, V gap) {
  const V size = absolute(gap);
  const V ratio = select(size < 700, math::exp_to_normal(select(size < 700, -size, V(0))), V(0));
  return multiply_add(select(gap > 0, b, a), ratio, select(gap > 0, a, b));
}
/// The same for a = 1 and b = -1, without cancelling.
template <class V>
KULLBACK_HD V blend_opposites(V gap) {
  const V fall = math::expm1_of_moderate(select(absolute(gap) < 60, -absolute(gap), V(-60)));
  return select(gap > 0, -fall, fall);
}

/// The log of the sum of (q + k)^-s over the first `count` k from 0 up. NaN unless s > 1.
template <class V>
KULLBACK_HD V log_zeta(V s, V q, V count) {
  if (all(q == infinity && s > 1)) return -infinity;
  const V result = math::log_power_sum(s, q, count) - s * math::quick_log(q);
  return select(s > 1 && q > 0, select(q == infinity, V(-infinity), result), V(not_a_number));
}

/// The log of the `upper` or lower tail of a Gamma(shape, 1) variable at z.
template <class V>
KULLBACK_HD_OUTLINED V gamma_tail(V shape, V z, V upper) {
  const auto inside = z > 0 && z < infinity && shape > 0 && shape < infinity;
  const auto beyond = z == infinity || shape <= 0;
  V result = select(beyond, pick(upper, V(-infinity), V(0)), pick(upper, V(0), V(-infinity)));
  if (any(inside)) {
    const V a = select(inside, shape, V(1)), at = select(inside, z, V(1));
    const math::log_tails<V> tails = math::gamma_tails(a, at, a - at);
    result = select(inside, pick(upper, tails.above, tails.below), result);
  }
  return select(is_number(z) && is_number(shape), result, V(not_a_number));
}
/// The same for a Beta(a, b) variable at x, given the odds x / (1 - x).
template <class V>
KULLBACK_HD_OUTLINED V beta_tail(V a, V b, V odds, V upper) {
  const auto inside = odds > 0 && odds < infinity && a > 0 && a < infinity && b > 0 && b < infinity;
  const auto beyond = a <= 0 || (b > 0 && (odds == infinity || b == infinity));
  V result = select(beyond, pick(upper, V(-infinity), V(0)), pick(upper, V(0), V(-infinity)));
  if (any(inside)) {
    const V first = select(inside, a, V(1)), second = select(inside, b, V(1));
    const V y = 1 / (1 + select(inside, odds, V(1))), x = select(inside, odds, V(1)) * y;
    const math::log_tails<V> tails =
        math::beta_tails(math::trials<V>{first, second, x, y, first * y - second * x});
    result = select(inside, pick(upper, tails.above, tails.below), result);
  }
  return select(is_number(odds) && is_number(a) && is_number(b), result, V(not_a_number));
}
/// The log of a beta-binomial variable's chance of at most k.
template <class V>
KULLBACK_HD V beta_binomial_tail(V k, V n, V alpha, V beta) {
  const auto sound = n <= 1e7 && alpha > 0 && beta > 0 && alpha + beta < infinity && k <= infinity;
  const V edge = select(sound, round_down(k) + 1, V(0));
  return select(sound, math::beta_binomial_tails(edge, n, alpha, beta).below, V(not_a_number));
}

}  // namespace kullback::formula::operations
