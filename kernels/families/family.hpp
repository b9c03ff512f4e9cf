#pragma once

#include <array>
#include <span>
#include <string_view>

#include "kernels/math/log_space.hpp"
#include "kullback/family.hpp"

// The terms in which a family is written. docs/contributing.md lists the members that one has.

namespace kullback::family {

using namespace math;

enum class support_kind { real, positive, non_negative, counts, counts_from_one };

constexpr bool is_discrete(support_kind s) {
  return s == support_kind::counts || s == support_kind::counts_from_one;
}
constexpr double lower_end(support_kind s) {
  return s == support_kind::real ? -infinity : s == support_kind::counts_from_one ? 1 : 0;
}

struct domain {
  double lower, upper;
  bool includes_lower = false, includes_upper = false;

  constexpr bool contains(double x) const {
    return (includes_lower ? x >= lower : x > lower) && (includes_upper ? x <= upper : x < upper);
  }
};

inline constexpr domain real{-infinity, infinity};
inline constexpr domain positive{0, infinity};
inline constexpr domain non_negative{0, infinity, true};
inline constexpr domain unit{0, 1, true, true};
inline constexpr domain open_unit{0, 1};
inline constexpr domain positive_unit{0, 1, false, true};

enum class role {
  plain,
  location,  ///< Moves with the data's offset.
  typical,   ///< Is positive and lies among the data, so tight data leaves it little room.
  trials,    ///< The first parameter and the largest outcome: whole, and never estimated.
  width,     ///< Of a component, which could otherwise close on the edge between two bins.
  minimum,   ///< The least outcome, so maximum likelihood puts it on the least observation.
};

struct parameter {
  std::string_view name;
  family::domain domain;
  family::role role = role::plain;
};

/// A parameter that may stand in the place of the one at `position`.
struct alternative_parameter {
  int position;
  family::parameter parameter;
};

/// A simpler family that this one tends to at a boundary.
struct limit {
  std::string_view family;
  std::string_view meaning;
};

template <class V>
struct arguments {
  V at[max_parameters];
  bool alternative = false;

  KULLBACK_HD const V& operator[](int position) const { return at[position]; }
};
using values = arguments<double>;

/// An outcome or a cell's edge. Its logarithm is taken relative to an origin within the data, so
/// that it keeps its digits when the data is tight; a discrete family's origin is 1.
struct outcome {
  double x, log_x;
};

struct origin {
  double x = 1, log_x = 0, log_residual = 0;

  KULLBACK_HD outcome place(double at) const {
    return {at, at > 0 ? log_quotient(at, x) : -infinity};
  }
};

/// An outcome that was seen, and its share of the data.
struct alignas(32) point {
  outcome at;
  double weight, log_weight;
};

/// What a family may need to know about data, or a part of it. Logarithms are from the origin.
struct moments {
  family::origin origin;
  double share = 1;  ///< Of the whole data set.
  double least = 0, greatest = 0, median = 0, half_quartile_range = 0;
  double mean = 0, mean_residual = 0;  ///< The residual is what rounding took from the mean.
  double deviation = 0;
  double log_mean = 0, log_deviation = 0;  ///< The mean and deviation of the logarithms.
  double log_gap = 0;                      ///< The log of the mean less the mean of the logs.
  double log_greatest = 0;
  double zeros = 0;  ///< The share that is exactly 0.
};

/// One parameter's part in first.term + second.term + first.factor * second.factor. Rounding costs
/// that sum a few ULP of itself plus the two `size`s, which so bound all that can cancel in it.
template <class V>
struct linear_terms {
  V term, factor, size;
};

/// Where a fit's starting values come from: a stretch of the sorted data, and all the rest.
struct window {
  moments inside, outside;
  double trials;  ///< The parameter of that role, if the family has one.
};

/// What is known of the maximum of the likelihood of raw, untruncated observations.
enum class optimum_kind { at_start, single, several };

template <class Family, class V>
using candidate_of = typename Family::template candidate<V>;

}  // namespace kullback::family
