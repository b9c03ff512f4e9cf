#pragma once

#include "kernels/models/cells/moments.hpp"

// What a search needs to know of censored data, whose intervals may overlap.

namespace kullback {

/// Shell's method, since a stage may call no library.
KULLBACK_HD void sort_points(point* points, std::int64_t size) {
  for (std::int64_t gap = size; gap > 1;) {
    gap = gap < 5 ? 1 : gap * 5 / 11;
    for (std::int64_t i = gap; i < size; ++i) {
      const point moved = points[i];
      std::int64_t to = i;
      for (; to >= gap && points[to - gap].at.x > moved.at.x; to -= gap)
        points[to] = points[to - gap];
      points[to] = moved;
    }
  }
}

/// The exact values, each open interval's one limit and two points within each other, in order.
KULLBACK_HD_OUTLINED inline point_span censored_representatives(const cell_table& table,
                                                                const cell_set& set, bool discrete,
                                                                point* room) {
  const family::origin from = set.moments.origin;
  std::int64_t size = 0;
  for (; size < set.points; ++size) room[size] = table.points_of(set)[size];
  for (std::int64_t i = 0; i < set.intervals; ++i) {
    const interval& cell = table.intervals_of(set)[i];
    const double lower = cell.lower.x, upper = cell.upper.x - (discrete ? 1 : 0);
    if (upper - lower < math::infinity) {
      for (double share = 0.25; share < 1; share += 0.5)
        room[size++] = {from.place(lower + share * (upper - lower)), cell.weight / 2, 0};
      continue;
    }
    const bool all_positives = cell.upper.log_x - cell.lower.log_x == math::infinity && lower == 0;
    const double limit = all_positives             ? from.x
                         : lower > -math::infinity ? lower
                         : upper < math::infinity  ? upper
                                                   : 0;
    room[size++] = {from.place(limit), cell.weight, 0};
  }
  sort_points(room, size);
  return {room, size};
}

/// If one value could be behind every observation, a model gains by closing on it. Only one that
/// has a single parameter cannot, and then the data must still bound it on both sides.
KULLBACK_HD_OUTLINED inline diagnosis check_overlap(const fit_job& job, std::int64_t index) {
  const cell_set& set = job.cells.sets[index];
  if (set.points > 1 || job.fit.estimated == 0) return {};
  const double step = job.fit.family.discrete() ? 1 : 0, centre = job.facts[index].centre;
  range shared{-math::infinity, math::infinity};
  if (set.points == 1) shared.lower = shared.upper = job.cells.points_of(set)->at.x;
  for (std::int64_t i = 0; i < set.intervals && shared.lower <= shared.upper; ++i) {
    const interval& cell = job.cells.intervals_of(set)[i];
    shared = {math::max(shared.lower, cell.lower.x), math::min(shared.upper, cell.upper.x - step)};
  }
  const bool open_below = set.points == 0 && shared.lower <= job.rules.covered.lower - centre,
             open_above =
                 set.points == 0 && shared.upper + step >= job.rules.covered.upper - centre;
  if (shared.lower > shared.upper || (job.fit.estimated == 1 && !open_below && !open_above))
    return {};
  return {finding::limits_overlap, 0, open_below ? -math::infinity : shared.lower + centre,
          open_above ? math::infinity : shared.upper + centre};
}

}  // namespace kullback
