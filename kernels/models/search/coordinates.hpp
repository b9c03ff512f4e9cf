#pragma once

#include "kernels/families/family.hpp"

namespace kullback {

/// A vector with one entry for each free parameter, of which there are at most `most`.
template <int most>
struct basic_direction {
  using direction = basic_direction;

  double at[most] = {};

  KULLBACK_HD double& operator[](int i) { return at[i]; }
  KULLBACK_HD double operator[](int i) const { return at[i]; }
  KULLBACK_HD direction moved(double distance, const direction& along) const {
    direction result;
    for (int i = 0; i < most; ++i) result[i] = at[i] + distance * along[i];
    return result;
  }
};
using direction = basic_direction<family::few_parameters>;

/// How a parameter follows from an unbounded coordinate u, given the ends between which it is
/// searched. Each link is logarithmic far out, so a step of 1 in u is a modest change whatever the
/// data's scale.
struct link {
  double lower = -math::infinity, upper = math::infinity;
  /// At u = 0: the parameter, its distance from its one end, or its log-odds between two.
  double centre = 0;
  /// The slope at u = 0; beside one end, that of the logarithm. It is 0 for a fixed parameter.
  double spread = 0;

  KULLBACK_HD static link fixed_at(double value) { return {.centre = value}; }
  /// One that starts at `value`, or nearby if that is not inside the domain.
  KULLBACK_HD static link within(const family::domain& ends, double value, double spread = 1) {
    link result{ends.lower, ends.upper, value, spread};
    if (ends.has_lower() && ends.has_upper()) {
      const double margin = 0.01 * (ends.upper - ends.lower);
      result.centre = ends.unbounded(value >= ends.upper  ? ends.upper - margin
                                     : value > ends.lower ? value
                                                          : ends.lower + margin);
    } else if (ends.has_lower() || ends.has_upper()) {
      const double distance = ends.has_lower() ? value - ends.lower : ends.upper - value;
      result.centre = distance > 0 && distance < math::infinity ? distance : 1;
    }
    return result;
  }

  KULLBACK_HD bool is_fixed() const { return spread == 0; }
  KULLBACK_HD family::domain ends() const { return {lower, upper}; }
  KULLBACK_HD double operator()(double u) const {
    const family::domain span = ends();
    if (span.has_lower() && span.has_upper())
      return math::min(span.bounded(centre + u),
                       upper - 0x1p-53 * math::max(math::abs(upper), upper - lower));
    if (!span.has_lower() && !span.has_upper()) return centre + spread * std::sinh(u);
    const double distance = centre * math::exp(spread == 1 ? u : std::asinh(spread * std::sinh(u)));
    return span.has_lower() ? lower + distance : upper - distance;
  }
};

template <int most>
struct basic_coordinates {
  using direction = basic_direction<most>;

  link links[most] = {};
  int free = 0;
  bool alternative = false;
  /// For a location, scale and tail index: the outcome x, if any, at which the second link gives
  /// scale + index (x - location). The support holds x wherever that is positive, so no step fails.
  double held = math::not_a_number;

  /// A family with fewer than `count` parameters says so, and saves code.
  template <int count = most>
  KULLBACK_HD family::values at(direction u) const {
    family::values theta{{}, alternative};
    for (int i = 0; i < count; ++i) {
      theta.at[i] = links[i].centre;
      if (links[i].is_fixed()) continue;
      theta.at[i] = links[i](u[0]);
      // An index known only at run time would put u in a GPU's local memory.
      for (int k = 1; k < count - i; ++k) u[k - 1] = u[k];
    }
    if constexpr (count >= 3) {
      if (!std::isnan(held) && !links[1].is_fixed())
        theta.at[1] = math::max(theta[1] - theta[2] * (held - theta[0]), 1e-300);
    }
    return theta;
  }
  KULLBACK_HD_OUTLINED family::values operator()(const direction& u) const { return at(u); }
};
using coordinates = basic_coordinates<family::few_parameters>;

}  // namespace kullback
