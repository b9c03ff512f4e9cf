#include "host/engine/fitting/search_data.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "host/engine/models/moments.hpp"
#include "kernels/cpu/threads.hpp"

namespace kullback {
namespace {

/// Writes two points with the group's weight, mean and variance, or the group if it is no larger.
void stand_for(std::span<const point> group, family::origin from, point* two) {
  if (group.size() <= 2) {
    std::copy(group.begin(), group.end(), two);
    return;
  }
  // The group is placed as if its width were 1.
  const double least = group.front().at.x, width = group.back().at.x - least, inverse = 1 / width;
  double weight = 0, mean = 0, square = 0;
  for (const point& seen : group) {
    const double at = (seen.at.x - least) * inverse;
    weight += seen.weight;
    mean += seen.weight * at;
    square += seen.weight * at * at;
  }
  mean /= weight;
  const double deviation =
      std::min({std::sqrt(std::max(square / weight - mean * mean, 0.)), mean, 1 - mean});
  for (const double at : {mean - deviation, mean + deviation})
    *two++ = {from.place(width > 0 ? least + at * width : least), weight / 2, group[0].log_weight};
}

}  // namespace

std::span<const point> representatives(const cell_store& store, const cell_set& set,
                                       const family_entry& family, std::vector<point>& storage) {
  const std::span<const point> points = store.points_of(set);
  if (set.intervals == 0) return points;

  const std::span<const interval> cells = store.intervals_of(set);
  double width = 0, bounded = 0;
  for (const interval& cell : cells) {
    if (std::isfinite(cell.upper.x - cell.lower.x))
      width += (cell.upper.x - cell.lower.x - width) / ++bounded;
  }
  if (bounded == 0) width = 1;

  storage.assign(points.begin(), points.end());
  for (const interval& cell : cells) {
    // An open cell is taken to be as wide as the others, and a discrete one ends a count early.
    const double lower = std::isfinite(cell.lower.x)   ? cell.lower.x
                         : std::isfinite(cell.upper.x) ? cell.upper.x - width
                                                       : 0;
    const double span =
        std::isfinite(cell.upper.x) ? cell.upper.x - lower - (family.discrete() ? 1 : 0) : width;
    for (const double share : {0.5 - 0.5 / std::numbers::sqrt3, 0.5 + 0.5 / std::numbers::sqrt3}) {
      storage.push_back({set.moments.origin.place(lower + share * span), cell.weight / 2, 0});
    }
  }
  std::inplace_merge(storage.begin(), storage.begin() + set.points, storage.end(),
                     [](const point& a, const point& b) { return a.at.x < b.at.x; });
  return storage;
}

double recentre(cell_store& store, cell_set& set, const family_entry& family) {
  std::vector<point> storage;
  const double centre = set.estimated
                            ? set.moments.median
                            : moments_of(representatives(store, set, family, storage), {}).median;
  for (point& seen : store.points_of(set)) seen.at.x -= centre;
  for (interval& cell : store.intervals_of(set)) {
    cell.lower.x -= centre;
    cell.upper.x -= centre;
  }
  set.truncation_lower.x -= centre;
  set.truncation_upper.x -= centre;
  family::moments& moments = set.moments;
  for (double* position : {&moments.least, &moments.greatest, &moments.median, &moments.mean})
    *position -= centre;
  moments.mean += std::exchange(moments.mean_residual, 0);
  return centre;
}

cell_set thinned(cell_store& store, const cell_set& set, int threads) {
  std::vector<std::span<const point>> groups;
  for (std::int64_t first = 0, size = 0; first < set.points; first += size) {
    // Groups shrink towards the ends, where single points weigh most on a likelihood.
    size = 1 + std::min({set.points / 96, first / 3, (set.points - first) / 4});
    groups.push_back(store.points_of(set).subspan(first, size));
  }
  std::vector<point> few(2 * groups.size());
  const std::int64_t per_task = 1 + (1 << 22) / set.points;
  cpu::parallel_runs({.threads = threads}, std::ssize(groups), per_task,
                     [&](std::int64_t first, std::int64_t end) {
                       for (std::int64_t i = first; i < end; ++i)
                         stand_for(groups[i], set.moments.origin, &few[2 * i]);
                     });
  std::erase_if(few, [](const point& each) { return each.weight == 0; });

  cell_set result = set;
  result.first_point = std::ssize(store.points);
  result.points = std::ssize(few);
  if (set.plain) result.moments = moments_of(few, set.moments.origin);
  store.points.insert(store.points.end(), few.begin(), few.end());
  return result;
}

}  // namespace kullback
