#pragma once

#include <string_view>

#include "kernels/math/logarithms.hpp"

namespace kullback::measure {

/// Terms treat a positive mass below this as this, which keeps them clear of subnormals.
template <class V>
inline constexpr double mass_floor = math::is_single<V> ? 0x1p-100 : 0x1p-900;

template <class V>
KULLBACK_HD V floored(V mass) {
#ifdef __CUDA_ARCH__
  return fmax(mass, V(mass_floor<V>));  // One instruction, where `max` is two.
#else
  using math::max;
  return max(mass, V(mass_floor<V>));
#endif
}

/// With z(p) = p^(1/2 + i frequency), a term is at least (root_of_share |z(p) - z(q)|)^2 / 2.
/// The ratio of the two must depend on p / q alone, and a test scans it.
struct spiral_bound {
  double frequency;
  double root_of_share;
};

/// A measure derives from this, restates what differs, and adds `name`, `summary`, `symmetric` and
///
///     template <class V> KULLBACK_HD static V term(V p, V q);
///
/// which is one bin's part of the sum, for masses in [0, 1]. It is never negative or NaN, and is 0
/// for two empty bins, so rows may be padded with zeros. `V` is float, double or a `pack`.
///
/// A measure with a chain rule also has `static double chunk_weight(double p, double q)`. Over
/// chunks of a row with masses p and q, its sum is that of
/// term(p, q) + chunk_weight(p, q) * (the sum within the chunk, normalised on its own).
///
/// A long term may also be given as end_term(begin_term(p, q)), with a division in the first part.
/// The CPU then begins each term while it ends the one before.
///
/// A `static constexpr spiral_bound spiral` lets `nearest` rule rows out by a matrix product.
///
/// A measure that only finishes another's sum differently names it: `using summed = js`.
struct defaults {
  static constexpr std::string_view alias = {};
  static constexpr bool has_unit = true;
  static constexpr bool rooted = false;  ///< The result is the square root of the sum.
  static constexpr double largest_sum = math::infinity;
  /// Whether the term holds -p log q, or -q log p. Such a term is infinite at an empty bin, and
  /// falls short by p log(mass_floor / q) where q is positive but below the floor.
  static constexpr bool takes_log_of_q = false;
  static constexpr bool takes_log_of_p = false;
};

template <class Measure>
concept has_chain_rule = requires {
  Measure::chunk_weight(1.0, 1.0);
};

template <class Measure>
concept has_spiral_bound = requires {
  Measure::spiral;
};

/// Any measure's term as end_term(begin_term(p, q)).
template <class Measure>
struct in_two_steps {
  template <class V>
  KULLBACK_HD static V begin_term(V p, V q) {
    return Measure::term(p, q);
  }
  template <class V>
  KULLBACK_HD static V end_term(V term) {
    return term;
  }
};
template <class Measure>
requires requires { Measure::begin_term(1.0, 1.0); }
struct in_two_steps<Measure> : Measure {};

template <class Measure, class = void>
struct summed_by {
  using type = Measure;
};
template <class Measure>
struct summed_by<Measure, std::void_t<typename Measure::summed>> {
  using type = typename Measure::summed;
};

/// Turns a sum of terms into a result.
struct finisher {
  double largest_sum;
  double unit;
  bool rooted;

  template <class V>
  KULLBACK_HD V operator()(V sum) const {
    using namespace math;
    const V scaled = select(sum > V(0), min(sum, V(largest_sum)), V(0)) * V(unit);
    return rooted ? sqrt(scaled) : scaled;
  }
};

template <class Measure>
KULLBACK_HD constexpr finisher finisher_of(double units_per_nat) {
  return {Measure::largest_sum, Measure::has_unit ? units_per_nat : 1, Measure::rooted};
}

}  // namespace kullback::measure
