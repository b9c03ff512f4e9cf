#pragma once

#include "kernels/models/jobs.hpp"

// A few hundred points with nearly the same likelihood as a large continuous sample, under any
// smooth model. They follow the sample's own points.

namespace kullback {

/// Writes two points with the group's weight, mean and variance, or the group if it is no larger.
KULLBACK_HD void stand_for(const point* group, std::int64_t size, family::origin from, point* two) {
  if (size <= 2) {
    for (std::int64_t i = 0; i < size; ++i) two[i] = group[i];
    return;
  }
  // The group is placed as if its width were 1.
  const double least = group[0].at.x, width = group[size - 1].at.x - least, inverse = 1 / width;
  double weight = 0, mean = 0, square = 0;
  for (std::int64_t i = 0; i < size; ++i) {
    const double at = (group[i].at.x - least) * inverse;
    weight += group[i].weight;
    mean += group[i].weight * at;
    square += group[i].weight * at * at;
  }
  mean /= weight;
  const double deviation = math::min(math::sqrt(math::max(square / weight - mean * mean, 0.)),
                                     math::min(mean, 1 - mean));
  for (int side = 0; side < 2; ++side) {
    const double x = least + (side == 0 ? mean - deviation : mean + deviation) * width;
    two[side] = {from.place(width > 0 && weight > 0 ? x : least), weight / 2, group[0].log_weight};
  }
}

/// The same for censored observations: the mean of those that are open above, and of the rest.
KULLBACK_HD void stand_for(const interval* group, std::int64_t size, family::origin from,
                           interval* two) {
  if (size <= 2) {
    for (std::int64_t i = 0; i < size; ++i) two[i] = group[i];
    return;
  }
  interval open{}, closed{};
  const auto add = [](interval& sums, const interval& cell) {
    sums.lower.x += cell.weight * cell.lower.x;
    sums.upper.x += cell.weight * cell.upper.x;
    sums.weight += cell.weight;
  };
  for (std::int64_t i = 0; i < size; ++i)
    add(group[i].upper.x == math::infinity ? open : closed, group[i]);
  const bool alike = open.weight == 0 || closed.weight == 0;
  for (int side = 0; side < 2; ++side) {
    const interval& sums = (alike ? closed.weight == 0 : side == 1) ? open : closed;
    two[side] = {from.place(sums.lower.x / sums.weight), from.place(sums.upper.x / sums.weight),
                 alike ? sums.weight / 2 : sums.weight, 0};
  }
}

/// The size of the group that starts at `first`, if `all` the points make about so many. Groups
/// shrink towards the ends, where single points weigh most on a likelihood.
KULLBACK_HD std::int64_t thinning_group(std::int64_t first, std::int64_t all, std::int64_t groups) {
  return 1 + math::min(all / groups, math::min(first / 3, (all - first) / 4));
}

/// Writes the copy after `all` the cells, and returns its size. The parts take the groups in turn.
template <class Cell>
KULLBACK_HD std::int64_t thin_cells(Cell* cells, std::int64_t all, family::origin from,
                                    std::int64_t part, std::int64_t parts) {
  std::int64_t kept = 0;
  for (std::int64_t first = 0, size = 0, turn = 0; first < all; first += size) {
    size = thinning_group(first, all, 96);
    if (turn == part) stand_for(cells + first, size, from, cells + all + kept);
    turn = turn + 1 < parts ? turn + 1 : 0;
    kept += math::min<std::int64_t>(size, 2);
  }
  return kept;
}

KULLBACK_SHARED census run_stage(const thin_sample& job, std::int64_t index, std::int64_t part) {
  const cell_set& set = job.cells.sets[index];
  if (!job.thins(set.cells())) return {};
  const family::origin from = set.moments.origin;
  cell_set copy = set;
  copy.first_point += set.points;
  copy.points = thin_cells(job.cells.points_of(set), set.points, from, part, job.parts);
  copy.first_interval += set.intervals;
  copy.intervals = thin_cells(job.cells.intervals_of(set), set.intervals, from, part, job.parts);
  if (part == 0) job.cells.sets[job.data.size + index] = copy;
  return {};
}

}  // namespace kullback
