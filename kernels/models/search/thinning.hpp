#pragma once

#include "kernels/models/jobs.hpp"

// A few hundred points with nearly the same likelihood as a large continuous sample, under any
// smooth model. They follow the sample's own points.

namespace kullback {

struct weighted_pair {
  double at[2], weight[2];
};

/// Gauss's rule for a group that rises in `x_of`: two points with its weight and three moments.
template <class Cell, class Place>
KULLBACK_HD weighted_pair gauss_rule(const Cell* group, std::int64_t size, Place x_of) {
  // The group is placed as if its width were 1.
  const double least = x_of(group[0]), width = x_of(group[size - 1]) - least, inverse = 1 / width;
  double weight = 0, mean = 0, square = 0, cube = 0;
  for (std::int64_t i = 0; i < size; ++i) {
    const double at = (x_of(group[i]) - least) * inverse, moment = group[i].weight * at;
    weight += group[i].weight;
    mean += moment;
    square += moment * at;
    cube += moment * at * at;
  }
  mean /= weight;
  const double variance = square / weight - mean * mean;
  const auto placed = [=](double at) { return at > 0 ? least + math::min(at, 1.) * width : least; };
  // Rounding would decide the third moment of a group that one value outweighs.
  if (!(variance > 1e-9)) return {{placed(mean), placed(mean)}, {weight / 2, weight / 2}};
  const double shift = (cube / weight - mean * (3 * variance + mean * mean)) / (2 * variance);
  const double reach = math::sqrt(variance + shift * shift);
  return {{placed(mean + shift - reach), placed(mean + shift + reach)},
          {weight / 2 * (1 + shift / reach), weight / 2 * (1 - shift / reach)}};
}

/// Writes two points in place of a larger group.
KULLBACK_HD void condense(const point* group, std::int64_t size, family::origin from, point* two) {
  const weighted_pair rule = gauss_rule(group, size, [](const point& cell) { return cell.at.x; });
  for (int side = 0; side < 2; ++side)
    two[side] = {from.place(rule.at[side]), rule.weight[side], group[0].log_weight};
}

/// The same for censored observations that differ in one limit. Of any others, it writes the mean
/// of those that are open above, and of the rest.
KULLBACK_HD void condense(const interval* group, std::int64_t size, family::origin from,
                          interval* two) {
  std::int64_t opens = 0;
  for (std::int64_t i = 0; i < size; ++i) opens += group[i].upper.x == math::infinity ? 1 : 0;
  const bool all_open = opens == size, alike = all_open || opens == 0;
  if (all_open || (alike && group[0].lower.x == group[size - 1].lower.x)) {
    const weighted_pair rule = gauss_rule(
        group, size, [=](const interval& cell) { return all_open ? cell.lower.x : cell.upper.x; });
    for (int side = 0; side < 2; ++side) {
      two[side] = {group->lower, group->upper, rule.weight[side], 0};
      (all_open ? two[side].lower : two[side].upper) = from.place(rule.at[side]);
    }
    return;
  }
  interval open{}, closed{};
  for (const interval* cell = group; cell != group + size; ++cell) {
    interval& sums = cell->upper.x == math::infinity ? open : closed;
    sums.lower.x += cell->weight * cell->lower.x;
    sums.upper.x += cell->weight * cell->upper.x;
    sums.weight += cell->weight;
  }
  for (int side = 0; side < 2; ++side) {
    const interval& sums = !alike && side == 1 ? open : closed;
    two[side] = {from.place(sums.lower.x / sums.weight), from.place(sums.upper.x / sums.weight),
                 alike ? sums.weight / 2 : sums.weight, 0};
  }
}

/// Writes two cells for the group, or the group if it is no larger.
template <class Cell>
KULLBACK_HD void stand_for(const Cell* group, std::int64_t size, family::origin from, Cell* out) {
  if (size > 2) return condense(group, size, from, out);
  for (std::int64_t i = 0; i < size; ++i) out[i] = group[i];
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
