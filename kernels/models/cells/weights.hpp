#pragma once

#include "kernels/models/cells/entropy.hpp"
#include "kernels/models/cells/moments.hpp"
#include "kernels/models/cells/pairs.hpp"

// Gives the cells that `lay_cells` left their logarithms and shares, and each data set its moments.

namespace kullback {

/// A continuous sample's points, made on demand.
struct sample_points {
  const tally& sample;
  point_rule rule;

  KULLBACK_HD sample_points(const cell_job& job, std::int64_t index)
      : sample(job.tallies[index]),
        rule{sample.total, job.facts[index].centre, -sample.entropy,
             job.rules.family.support.in_logarithms() ? job.cells.sets[index].moments.origin.x
                                                      : 0} {}

  KULLBACK_HD point operator()(std::int64_t i) const {
    const double value = sample.values[i];
    return {{rule.x(value), rule.log_x(value)}, rule.weight(sample.counts[i]), rule.log_weight};
  }
  KULLBACK_HD double unit() const {
    return unit_of_range(rule.x(sample.values[0]), rule.x(sample.values[sample.size - 1]));
  }
};

KULLBACK_HD run_sums weigh_observations(const cell_job& job, std::int64_t index,
                                        std::int64_t first) {
  const sample_points points(job, index);
  const std::int64_t size = math::min(run_size, points.sample.size - first);
  point* out = job.cells.points_of(job.cells.sets[index]);
#ifdef __CUDA_ARCH__
  out += first;
  job.team.for_each(size, [&](std::int64_t i) { out[i] = points(first + i); });
#else
  // Points that are not kept are read while still in the cache.
  point passing[run_size];
  out = job.rules.moments_suffice ? passing : out + first;
  job.host.make_points(points.sample.values + first, points.sample.counts + first, size,
                       points.rule, out);
#endif
  return sums_of([=](std::int64_t i) -> const point& { return out[i]; }, 0, size, points.unit());
}

/// Turns the cell's count into its share, and returns its part of the entropy.
template <class Cell>
KULLBACK_HD double share_out(Cell& cell, double total) {
  constexpr double least = std::numeric_limits<double>::min();
  const double share = cell.weight / total;
  cell.log_weight = share >= least ? math::log(share) : math::log(cell.weight) - math::log(total);
  cell.weight = math::max(share, least);
  return -cell.weight * cell.log_weight;
}

KULLBACK_HD run_sums weigh_bins(const cell_job& job, std::int64_t index, std::int64_t first) {
  const cell_set& set = job.cells.sets[index];
  const double total = job.facts[index].total, centre = job.facts[index].centre;
  point* points = job.cells.points_of(set);
  const std::int64_t end = math::min(first + run_size, set.points);
  double entropy = job.team.sum(end - first, [&](std::int64_t i) {
    point& cell = points[first + i];
    cell.at.log_x = math::log(cell.at.x);
    job.cells.inverses[set.first_point + first + i] = 1 / cell.at.x;
    return share_out(cell, total);
  });
  const auto placed = [&](double x) {
    const bool needs_log = job.rules.family.discrete() || job.rules.family.support.in_logarithms();
    return family::outcome{x - centre,
                           needs_log ? set.moments.origin.place(x).log_x : -math::infinity};
  };
  entropy += job.team.sum(math::min(run_size, set.intervals - first), [&](std::int64_t i) {
    interval& cell = job.cells.intervals_of(set)[first + i];
    cell.lower = placed(cell.lower.x);
    cell.upper = placed(cell.upper.x);
    return share_out(cell, total);
  });
  run_sums sums;
  if (set.only_likelihood) {
    sums = sums_of([=](std::int64_t i) -> const point& { return points[i]; }, first, end,
                   unit_of_range(points[0].at.x, points[set.points - 1].at.x));
  }
  sums.entropy = entropy;
  return sums;
}

/// The longer of the two runs of cells, or all of a continuous sample.
KULLBACK_HD std::int64_t cells_to_weigh(const cell_job& job, std::int64_t index) {
  const cell_set& set = job.cells.sets[index];
  return set.estimated ? job.tallies[index].size : math::max(set.points, set.intervals);
}

KULLBACK_SHARED census run_stage(const weigh_cells& job, std::int64_t index, std::int64_t run) {
  const std::int64_t first = run * run_size;
  if (first >= cells_to_weigh(job, index)) return {};
  if (job.cells.sets[index].paired) {
    weigh_pairs(job, index, first);
    return {};
  }
  job.runs_of(index)[run] = job.cells.sets[index].estimated ? weigh_observations(job, index, first)
                                                            : weigh_bins(job, index, first);
  return {};
}

#ifndef __CUDA_ARCH__
/// The histogram of an unsorted sample has given its ends and quartiles. The rest must be exact.
inline void add_unsorted_spread(const cell_job& job, std::int64_t index,
                                const sample_points& points, family::moments& moments) {
  const data_view data = job.data[index];
  const spread_sums about = points.sample.unsorted;
  const double unit = points.unit(), weight = 1 / double(data.size);
  run_sums all{1, 0, {points.rule.x(about.centre), about.drift / unit, about.square / unit / unit}};
  const bool has_logarithms = points.rule.origin > 0;
  if (has_logarithms)
    all.logarithms = job.host.log_sums(data.values, data.size, points.rule.origin);
  moments.share = 1;
  add_spread(
      moments, &all, 1, has_logarithms, data.size,
      [&](std::int64_t i) {
        return weighted_outcome{points.rule.x(data.values[i]), weight};
      },
      job.host);
}
#endif

KULLBACK_SHARED census run_stage(const summarise_cells& job, std::int64_t index, std::int64_t) {
  cell_set& set = job.cells.sets[index];
  if (set.paired) return {};
  const run_sums* runs = job.runs_of(index);
  point* stored = job.cells.points_of(set);
  if (set.estimated) {
    const sample_points points(job, index);
    const double* counts = points.sample.counts;
    const double share = 1 / points.sample.total;
    set.moments = moments_from(
        runs, points.sample.size, points, [=](std::int64_t i) { return counts[i] * share; },
        set.moments.origin, job.host);
#ifndef __CUDA_ARCH__
    if (points.sample.is_unsorted()) add_unsorted_spread(job, index, points, set.moments);
#endif
    if (job.rules.moments_suffice) {
      stored[0] = points(0);
      stored[1] = points(points.sample.size - 1);
    }
    return {};
  }
  math::compensated entropy;
  for (std::int64_t run = 0; run < runs_in(cells_to_weigh(job, index)); ++run)
    entropy += runs[run].entropy;
  set.entropy = entropy.value();
  if (set.only_likelihood && set.points > 0) {
    set.moments = moments_from(
        runs, set.points, point_span{stored, set.points},
        [=](std::int64_t i) { return stored[i].weight; }, set.moments.origin, job.host);
  }
  return {};
}

}  // namespace kullback
