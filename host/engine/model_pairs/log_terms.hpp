#pragma once

#include <cmath>

#include "kernels/measures/list.hpp"
#include "kernels/reference/models/textbook.hpp"

// Each measure's term, as a logarithm and from logarithms: a density may be of any size, and two
// may differ by less than a double can show. A term is NaN where overflow leaves it unknown.

namespace kullback::log_terms {

using real = long double;

/// Two log-densities at one outcome.
struct levels {
  reference::fine_log p, q;

  levels swapped() const { return {q, p}; }
  real greater() const { return std::max(p.high, q.high); }
  /// log(p / q), which is 0 where only the last of their digits differ.
  real ratio() const {
    if (p.high == -math::infinity && q.high == -math::infinity) return 0;
    const real gap = (p.high - q.high) + (p.low - q.low);
    return std::abs(gap) < 1e-36L * (1 + std::abs(greater())) ? 0 : gap;
  }
  /// The log of p |log q|, where log q is -inf. Beside a p that counts, that is as good as q = 0.
  real times_log_of_nothing() const {
    if (p.high == -math::infinity && !(q.log_size == math::infinity && std::isfinite(p.log_size)))
      return p.high;
    if (q.log_size == math::infinity || (std::isnan(q.log_size) && p.high > -1e4))
      return math::infinity;
    return p.high + q.log_size;
  }
};

/// e^x - 1 - x.
inline real exp_excess(real x) {
  if (std::abs(x) > 1e-3) return std::expm1(x) - x;
  return x * x / 2 * (1 + x / 3 * (1 + x / 4 * (1 + x / 5 * (1 + x / 6))));
}

/// A ratio beyond this has left the lesser density no part, and its exponential is still in range.
inline constexpr real widest_ratio = 1e4;

/// The lesser density over the greater, less 1.
inline real shortfall(const levels& at) { return std::expm1(-std::abs(at.ratio())); }

inline real of(measure::kl, const levels& at) {
  if (at.q.high == -math::infinity) return at.times_log_of_nothing();
  return at.ratio() < -widest_ratio ? at.q.high : at.p.high + std::log(exp_excess(-at.ratio()));
}

inline real of(measure::reverse_kl, const levels& at) { return of(measure::kl{}, at.swapped()); }

inline real of(measure::jeffreys, const levels& at) {
  if (std::min(at.p.high, at.q.high) > -math::infinity)
    return at.greater() + std::log(-shortfall(at) * std::abs(at.ratio()));
  const bool p_is_less = at.p.high < at.q.high || at.p.log_size > at.q.log_size;
  return (p_is_less ? at.swapped() : at).times_log_of_nothing();
}

inline real of(measure::hellinger, const levels& at) {
  const real gap = std::expm1(-std::abs(at.ratio()) / 2);
  return at.greater() + std::log(gap * gap / 2);
}

inline real of(measure::total_variation, const levels& at) {
  return at.greater() + std::log(-shortfall(at) / 2);
}

inline real of(measure::symmetric_chi2, const levels& at) {
  const real gap = shortfall(at);
  return at.greater() + std::log(gap * gap / (2 + gap) / 2);
}

inline real of(measure::skewed_js js, const levels& at) {
  const real size = std::min(std::abs(at.ratio()), widest_ratio), share = std::exp(-size);
  const real weight = js.weight;
  const real major = at.ratio() > 0 ? weight : 1 - weight,
             minor = at.ratio() > 0 ? 1 - weight : weight;
  // The logs of the mixture over the greater density, and over the lesser.
  const real below =
      size < 1 ? std::log1p(minor * std::expm1(-size)) : std::log(major + minor * share);
  const real above = std::log1p(major * std::expm1(size));
  return at.greater() + std::log(major * exp_excess(below) + minor * share * exp_excess(above));
}

inline real of(measure::js, const levels& at) { return of(measure::skewed_js{{}, 0.5}, at); }

/// Of p^A q^(1 - A).
inline real affinity(real order, const levels& at) {
  if (order > 1 && at.q.high == -math::infinity) {
    if (at.p.high > -math::infinity) return at.times_log_of_nothing() > at.p.high ? HUGE_VALL : NAN;
    return at.p.log_size == math::infinity ? at.p.high : NAN;
  }
  const real result =
      at.ratio() > 0 ? at.p.high + (order - 1) * at.ratio() : at.q.high + order * at.ratio();
  const bool cancels = at.greater() < -1e12 && std::abs(result) < -1e-12 * at.greater();
  return cancels ? NAN : result;
}

/// (p^A q^(1 - A) - A p - (1 - A) q) / (A - 1), which does not cancel for A from 1 / 2 up.
inline real of_renyi(real order, const levels& at) {
  const real ratio = std::max(at.ratio(), -widest_ratio), x = (order - 1) * ratio;
  if (order > 1 && (x > widest_ratio || at.q.high == -math::infinity))
    return affinity(order, at) - std::log(order - 1);
  if (std::abs(ratio) < 1)
    return at.p.high + std::log(exp_excess(x) / (order - 1) + exp_excess(-ratio));
  const real growth = std::expm1(x) / (order - 1);
  return at.greater() +
         std::log(ratio > 0 ? growth + std::expm1(-ratio) : 1 + std::exp(ratio) * (growth - 1));
}

inline real of(measure::renyi renyi, const levels& at) {
  const real order = renyi.order;
  if (order >= 0.5) return of_renyi(order, at);
  return std::log(order / (1 - order)) + of_renyi(1 - order, at.swapped());
}

/// -p log q is the difference of two smooth terms that are not negative, p log(1 + 1 / q) for a
/// `sign` of 1 and p log(1 + q) for -1. For masses it is such a term itself, which is `sign` 0.
inline real of_cross_entropy(int sign, const levels& at) {
  if (at.q.high == -math::infinity) return sign < 0 ? at.q.high : at.times_log_of_nothing();
  if (sign == 0) return at.p.high + std::log(std::max(-at.q.high, 0.L));
  const real x = -sign * at.q.high;
  return at.p.high + std::log(std::max(x, 0.L) + std::log1p(std::exp(-std::abs(x))));
}

}  // namespace kullback::log_terms
