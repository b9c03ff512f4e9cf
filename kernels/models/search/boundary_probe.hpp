#pragma once

#include "kernels/models/search/coordinates.hpp"
#include "kernels/models/search/tolerances.hpp"

namespace kullback {

/// The way along an axis in which a function does not rise.
enum class opening : signed char { backward = -1, none, forward, both };

/// Tells a minimum from a run towards a boundary, which slows down as if it had converged. It is
/// given the values a long step ahead and behind along each axis, in pairs.
template <int most>
class basic_boundary_probe {
 public:
  using direction = basic_direction<most>;

  /// From steps of `near_probe`. Returns whether an open axis is level, and needs a longer look.
  KULLBACK_HD bool look_near(double value, const double* pairs, int free) {
    using tolerance::flat;
    bool plateau = false;
    for (int i = 0; i < free; ++i) {
      const double ahead = pairs[2 * i], behind = pairs[2 * i + 1];
      const bool forward = ahead < value + flat, backward = behind < value + flat;
      open[i] = forward && backward ? opening::both
                : forward           ? opening::forward
                : backward          ? opening::backward
                                    : opening::none;
      plateau |= level_[i] = open[i] != opening::none && math::min(ahead, behind) > value - flat;
    }
    return plateau;
  }

  /// From steps of `far_probe`. The way to the boundary is that on which the plateau does not end.
  KULLBACK_HD void look_far(double value, const double* pairs, int free) {
    using namespace tolerance;
    for (int i = 0; i < free; ++i) {
      const double ahead = pairs[2 * i] - value, behind = pairs[2 * i + 1] - value;
      if (open[i] == opening::both) {
        if (behind > plateau_contrast * math::max(ahead, flat)) open[i] = opening::forward;
        if (ahead > plateau_contrast * math::max(behind, flat)) open[i] = opening::backward;
      } else if (level_[i] && (open[i] == opening::forward ? ahead : behind) > plateau_wall) {
        open[i] = open[i] == opening::forward ? opening::backward : opening::forward;
      }
    }
  }

  /// Opens each axis along which a search has come that far, and returns whether there is one.
  KULLBACK_HD bool has_run_off(const direction& position, const direction* axes, int free,
                               double distance) {
    bool found = false;
    for (int i = 0; i < free; ++i) {
      double travelled = 0;
      for (int k = 0; k < free; ++k) travelled += position[k] * axes[i][k];
      if (math::abs(travelled) < distance) continue;
      open[i] = travelled > 0 ? opening::forward : opening::backward;
      found = true;
    }
    return found;
  }

  opening open[most] = {};

 private:
  bool level_[most] = {};  // Open, but not falling.
};
using boundary_probe = basic_boundary_probe<family::few_parameters>;

}  // namespace kullback
