#pragma once

#include "kernels/math/scalar.hpp"

// Every threshold of a descent. Distances are in the coordinates of `link`; divergences are in
// nats, and those marked * are multiplied by `rounding_scale`.

namespace kullback::tolerance {

/// Rounding errors grow with the divergence.
KULLBACK_HD double rounding_scale(double value) { return math::max(1., math::abs(value) / 16); }

/// * A change in the divergence that rounding alone can bring.
inline constexpr double rounding = 1e-13;
/// What the accuracy of a divergence cannot tell from 0.
inline constexpr double flat = 1e-10;

// The differences. Each reach balances truncation against rounding.
inline constexpr double first_reach = 1e-4, longest_reach = 0.3;
/// Over the square root of the curvature, and over its fourth root.
inline constexpr double reach_by_curvature = 1e-4, reach_by_root_curvature = 1e-3;
/// * The most that the slope may add over a reach.
inline constexpr double rise_over_reach = 1e-3;
inline constexpr double most_shrinking = 1e-3, most_growth = 100;  ///< Of a reach, in one round.
/// The factors by which a reach may be off, for a step to be taken and for it to be the last.
inline constexpr double reach_error_to_step = 300, reach_error_to_stop = 8;
/// Reaches shrink by this where the differences mislead, until they have shrunk by the second.
inline constexpr double distrust = 1. / 8, most_distrust = 1e-9;

// The step.
inline constexpr double longest_step = 2;
/// * A curvature below this is a saddle's, which a step of so many of its widths leaves.
inline constexpr double saddle_curvature = -1e-6, saddle_step = 0.1;
/// A flat axis that promises less is not followed.
inline constexpr double idle_gain = 1e-12;
/// A step that fails is cut by this factor, so many times.
inline constexpr double backtrack = 0.25;
inline constexpr int most_backtracks = 6;

// Stopping.
/// * Twice the fall that a last step may promise, and that one may which rounding has defeated.
inline constexpr double last_gain = 4e-12, defeated_gain = 1e-9;
/// A last step this short is taken unseen.
inline constexpr double unseen_step = 1e-5;
inline constexpr int most_idle_rounds = 10, most_rounds = 240;

// The boundary.
/// A minimum that is curved less along some axis may be a run towards a boundary.
inline constexpr double doubtful_curvature = 1e-3;
inline constexpr double near_probe = 1, far_probe = 20;
/// A plateau ends on the side where it rises so many times more, or by so much.
inline constexpr double plateau_contrast = 100, plateau_wall = 1e-2;
/// A divergence that still falls this far out has no floor.
inline constexpr double farthest = 80;
/// Rounding can end such a fall sooner: a scale runs out of a location's digits at about 30.
inline constexpr double far_when_stuck = 24;

}  // namespace kullback::tolerance
