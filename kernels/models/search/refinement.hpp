#pragma once

#include "kernels/math/partition_point.hpp"
#include "kernels/models/search/starts.hpp"

// The descents that follow those from the starts.

namespace kullback {

/// The best few of the distinct minima on a thinned copy go on with all the data.
KULLBACK_SHARED census run_stage(const polish_minima& job, std::int64_t index, std::int64_t) {
  // Thinning moves a divergence by far less than `hopeless`, so one that is worse by more stays so.
  constexpr double distinct = 1e-8, hopeless = 1e-3;
  const descent_slots slots(job, index);
  const auto waiting = [&](int slot) { return slots[slot].used() && slots[slot].set != index; };
  double least = math::infinity, previous = -math::infinity;
  for (int kept = 0;;) {
    int next = -1;
    for (int slot = 0; slot < job.slots; ++slot) {
      if (waiting(slot) && (next < 0 || slots[slot].value < slots[next].value)) next = slot;
    }
    if (next < 0) return {};
    descent& found = slots[next];
    found.state = descent::phase::unused;
    if (kept == fit_rules::polished || !slots.admits(found)) continue;
    const bool wanted =
        kept == 0 || (found.value > previous + distinct && found.value < least + hopeless);
    previous = found.value;
    least = math::min(least, found.value);
    if (!wanted) continue;
    found.resume(index);
    ++kept;
  }
}

/// Moments understate the spread within wide bins, and then every start leads to a model that
/// matches the fullest bin alone. The likelihood has no such minimum, so one descent follows it.
KULLBACK_SHARED census run_stage(const seek_likeliest& job, std::int64_t index, std::int64_t) {
  descent_slots slots(job, index);
  if (!slots[0].used()) return {};
  slots.set_best_aside();
  slots.add(index, coordinates(slots[0].space));
  slots.clear_rest();
  return {};
}

KULLBACK_SHARED census run_stage(const leave_likeliest& job, std::int64_t index, std::int64_t) {
  descent_slots slots(job, index);
  if (!slots[0].used()) return {};
  const direction likeliest = slots[0].position;
  slots.add(index, coordinates(slots[0].space)).position = likeliest;
  return {};
}

/// Pins on observations either side of the best so far. Beyond them stand the truncation's ends.
KULLBACK_HD void pin_to_observations(const pin_to_kinks& job, std::int64_t index,
                                     descent_slots& slots) {
  const cell_set& set = job.cells.sets[index];
  const point* points = job.cells.points_of(set);
  const int kinked = job.fit.family.kinked;
  descent& best = job.earlier[index];
  const double reached = best.space(best.position)[kinked];
  const std::int64_t near =
      math::partition_point(set.points, [&](std::int64_t i) { return points[i].at.x < reached; });
  coordinates space = best.space;
  if (!space.links[kinked].is_fixed()) {
    --space.free;
    // Where the floor between two kinks is level, its curvature means nothing, so a pin wins.
    best.value += 4 * tolerance::rounding;
  }
  for (int pin = -job.each_side; pin <= job.each_side; ++pin) {
    const std::int64_t i = near + pin * job.stride;
    const double x = i >= 0 && i < set.points ? points[i].at.x
                     : !set.truncated         ? math::not_a_number
                     : i < 0                  ? set.truncation_lower.x
                                              : set.truncation_upper.x;
    if (!accepts(job.fit.family.parameters[kinked], x)) continue;
    space.links[kinked] = link::fixed_at(x);
    slots.add(index, space);
  }
}

/// A smooth search cannot end on a kink, so these hold the kinked parameter on the bins' edges.
KULLBACK_SHARED census run_stage(const pin_to_kinks& job, std::int64_t index, std::int64_t) {
  descent_slots slots(job, index);
  const descent* smooth = slots.set_best_aside();
  if (smooth != nullptr && job.stride > 0) {
    if (job.cells.sets[index].points > 0) pin_to_observations(job, index, slots);
  } else if (smooth != nullptr) {
    const cell_set& set = job.cells.sets[index];
    const interval* cells = job.cells.intervals_of(set);
    const int kinked = job.fit.family.kinked;
    const double reached = smooth->space(smooth->position)[kinked];
    const std::int64_t near = math::partition_point(
        set.intervals, [&](std::int64_t i) { return cells[i].lower.x < reached; });
    coordinates space = smooth->space;
    --space.free;
    const auto pin_at = [&](double x) {
      if (!accepts(job.fit.family.parameters[kinked], x)) return;
      space.links[kinked] = link::fixed_at(x);
      slots.add(index, space, scouting_nearby());
    };
    // Among censored observations, the least exact one is a wall.
    const bool has_wall = set.paired && set.points > 0;
    if (has_wall) pin_at(job.cells.points_of(set)->at.x);
    for (std::int64_t i = 0; i < set.intervals; ++i) {
      if (i + int{has_wall} < fit_rules::kinks_from_start ||
          (i >= near - fit_rules::kinks_nearby && i <= near + fit_rules::kinks_nearby))
        pin_at(cells[i].lower.x);
    }
  }
  slots.clear_rest();
  return {};
}

/// Each of those goes on from beside its kink, with every parameter free again.
KULLBACK_SHARED census run_stage(const leave_kinks& job, std::int64_t index, std::int64_t) {
  descent_slots slots(job, index);
  slots.set_best_aside();
  const int kinked = job.fit.family.kinked;
  for (int slot = 0; slot < job.slots && slots[slot].used(); ++slot) {
    coordinates space = slots[slot].space;
    family::values theta = space(slots[slot].position);
    theta.at[kinked] = formulas::of_search(job.fit.family.code, [&]<class Search>(Search) {
      return Search::beside_kink(theta[kinked]);
    });
    for (int i = 0; i < job.fit.family.count; ++i) {
      if (!job.fit.fixed.has(i))
        space.links[i] = link::within(job.fit.family.at(i, space.alternative).domain, theta[i]);
    }
    ++space.free;
    slots.add(index, space);
  }
  return {};
}

}  // namespace kullback
