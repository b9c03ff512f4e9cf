#pragma once

#include "kernels/math/scalar.hpp"

namespace kullback::family {

/// An interval of the real line, and the one transform that takes it onto the whole line.
struct domain {
  double lower, upper;
  bool includes_lower = false, includes_upper = false;

  constexpr bool contains(double x) const {
    return (includes_lower ? x >= lower : x > lower) && (includes_upper ? x <= upper : x < upper);
  }
  constexpr bool has_lower() const { return lower > -math::infinity; }
  constexpr bool has_upper() const { return upper < math::infinity; }

  /// The logarithm of the distance from the lower end, less that from the upper; or x, with no end.
  KULLBACK_HD double unbounded(double x) const {
    if (!has_lower() && !has_upper()) return x;
    return (has_lower() ? math::log(x - lower) : 0) - (has_upper() ? math::log(upper - x) : 0);
  }
  KULLBACK_HD double bounded(double u) const {
    if (!has_upper()) return has_lower() ? lower + math::exp(u) : u;
    return has_lower() ? lower + (upper - lower) / (1 + math::exp(-u)) : upper - math::exp(-u);
  }
  /// The slope of `unbounded`.
  KULLBACK_HD double stretch(double x) const {
    return has_lower() || has_upper() ? 1 / (x - lower) + 1 / (upper - x) : 1;
  }
};

inline constexpr domain real{-math::infinity, math::infinity};
inline constexpr domain positive{0, math::infinity};
inline constexpr domain non_negative{0, math::infinity, true};
inline constexpr domain unit{0, 1, true, true};
inline constexpr domain open_unit{0, 1};
inline constexpr domain positive_unit{0, 1, false, true};

/// Where a family has mass: a domain, or the whole numbers in it.
struct outcomes {
  domain ends;
  bool discrete = false;

  /// The upper edge of the cell that holds them all.
  constexpr double end() const { return discrete ? ends.upper + 1 : ends.upper; }
  /// Whether every outcome has a logarithm, which the family's formulas may then use.
  constexpr bool in_logarithms() const { return !discrete && ends.lower >= 0 && !ends.contains(0); }
};

inline constexpr outcomes counts{non_negative, true};
inline constexpr outcomes counts_from_one{{1, math::infinity, true}, true};

}  // namespace kullback::family
