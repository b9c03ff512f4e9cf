#pragma once

#include <array>
#include <string_view>

#include "kernels/families/domain.hpp"
#include "kernels/math/log_space.hpp"
#include "kernels/math/partition_point.hpp"
#include "kullback/terms.hpp"

// The terms in which a family is written. parts.hpp says which members it has.

namespace kullback::family {

using namespace math;

enum class role {
  none,
  location,     ///< Moves with the data's offset.
  typical,      ///< Is positive and lies among the data, so tight data leaves it little room.
  trials,       ///< The first parameter and the largest outcome: whole, and never estimated.
  width,        ///< Of a component, which could otherwise close on the edge between two bins.
  tail_index,   ///< Has no unit, and moves an end of the support.
  threshold,    ///< The least outcome, which is never estimated.
  first_count,  ///< The same for counts: whole, and `usual_first_count` unless it is given.
};
inline constexpr double usual_first_count = 1;

constexpr bool is_whole(role of) { return of == role::trials || of == role::first_count; }
/// Whether a fit takes it from the caller. A family has at most one such parameter.
constexpr bool is_given(role of) { return is_whole(of) || of == role::threshold; }

struct parameter {
  std::string_view name;
  family::domain domain;
  family::role role = role::none;
};

/// What a parameter does at a family's limit. An alternative parameter is listed last.
struct limiting {
  int source;  ///< A parameter of the simpler family, or -1.
  double value;
};
constexpr limiting becomes(int source) { return {source, 0}; }
constexpr limiting tends_to(double value) { return {-1, value}; }

/// Some of a family's parameters, by position.
struct parameter_set {
  unsigned bits = 0;

  constexpr bool has(int position) const { return (bits >> position & 1) != 0; }
  constexpr bool empty() const { return bits == 0; }
  constexpr void add(int position) { bits |= 1U << position; }
};

/// The most that a built-in family has. What is hot is no wider than this.
inline constexpr int few_parameters = 5;

template <class V>
struct arguments {
  V at[traits<V>::lanes == 1 ? max_parameters : few_parameters];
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

/// A move from one outcome to another. None of these is found from the others without loss.
template <class V>
struct step {
  V from, to, by;
  V log_growth;  ///< log(to / from), for a family on positive numbers.
};

/// An outcome that was seen, and its share of the data.
struct alignas(32) point {
  outcome at;
  double weight, log_weight;
};

/// What a family may need to know about data, or a part of it. Logarithms are from the origin.
struct moments {
  family::origin origin{};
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
struct data_part {
  moments inside, outside;
  double given;  ///< The parameter that `is_given`, if the family has one.
};

/// What is known of the maximum of the likelihood of raw, untruncated observations.
enum class optimum_kind { at_start, single, several };

/// The distinct values of a continuous sample, in rising order. Against cells there are none.
struct observed {
  const point* points = nullptr;
  std::int64_t size = 0;

  KULLBACK_HD bool empty() const { return size == 0; }
  KULLBACK_HD std::int64_t within(double centre, double radius) const {
    const auto below = [&](double x) {
      return partition_point(size, [&](std::int64_t i) { return points[i].at.x < x; });
    };
    return below(centre + radius) - below(centre - radius);
  }
};

/// A family's `search` derives from this, and restates what differs.
struct usual_search {
  /// Whether `start` gives one component the data inside a stretch, and another the rest.
  static constexpr bool has_components = false;
  /// The usual one of the parameters that give the same distribution.
  KULLBACK_HD static values ordered(values theta) { return theta; }

  /// Whether a minimum counts, where the likelihood grows without bound as a model closes on a
  /// point; and what to say if none does. A family with components then falls back on its limit.
  KULLBACK_HD static bool admits(values, parameter_set /*fixed*/, observed) { return true; }
  static constexpr std::string_view collapse = {};
  /// What a truncated model becomes as its first parameter and its width run off together.
  static constexpr std::string_view truncated_limit = {};

  /// The parameter, if any, along which the divergence has a kink at each edge of a bin, or else at
  /// each observation. Then its best value for a sample, and where a further minimum may lie beside
  /// the kink at an edge.
  static constexpr int kinked = -1;
  static constexpr bool kinks_at_observations = false;
  KULLBACK_HD static double kink_of(const moments&, observed) { return not_a_number; }
  KULLBACK_HD static double beside_kink(double edge) { return edge; }
  /// The standard error of that best value times the root of the sample's size, if it has one.
  KULLBACK_HD static double error_at_kink(const values&) { return not_a_number; }
};

template <class Family, class V>
using candidate_of = typename Family::template candidate<V>;

}  // namespace kullback::family
