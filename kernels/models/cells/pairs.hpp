#pragma once

#include "kernels/models/cells/checks.hpp"
#include "kernels/models/cells/moments.hpp"

// Censored observations, and counts with exposure, as cells. An exact value is a point, and any
// other an interval.

namespace kullback {

/// The part of a closed range that the model covers, as a cell.
KULLBACK_HD range cell_of_limits(const cell_rules& rules, double lower, double upper) {
  if (rules.family.discrete()) {
    lower = std::ceil(lower);
    upper = upper < 0x1p53 - 2 ? math::floor(upper) + 1 : math::infinity;
  }
  return {math::max(lower, rules.covered.lower), math::min(upper, rules.covered.upper)};
}

KULLBACK_HD finding check_pair(const cell_rules& rules, data_kind kind, double value,
                               double partner) {
  if (kind == data_kind::exposed || value == partner) return check_outcome(rules, value);
  if (rules.family.discrete() && value > 0x1p53 - 2) return finding::not_a_count;
  if (rules.family.discrete() && std::ceil(value) > partner) return finding::limits_without_count;
  const range cell = cell_of_limits(rules, value, partner);
  return cell.lower < cell.upper ? finding::none : finding::limits_outside_model;
}

KULLBACK_HD diagnosis check_pairs_against(const cell_job& job, std::int64_t index) {
  const tally& seen = job.tallies[index];
  if (job.team.find(seen.size, [&](std::int64_t i) {
        return check_pair(job.rules, job.data.kind, seen.values[i], seen.partners[i]) !=
               finding::none;
      }) == seen.size)
    return {};
  const data_view data = job.data[index];
  const auto check = [&](std::int64_t i) {
    return check_pair(job.rules, job.data.kind, data.values[i], data.partners[i]);
  };
  const std::int64_t at = job.team.find(
      data.size, [&](std::int64_t i) { return data.weight(i) > 0 && check(i) != finding::none; });
  if (at == data.size) return {finding::input_changed};
  return {check(at), at, data.values[at], data.partners[at]};
}

KULLBACK_HD void lay_censored(const cell_job& job, const tally& seen, cell_set& set,
                              set_facts& facts) {
  point* points = job.cells.points_of(set);
  interval* intervals = job.cells.intervals_of(set);
  const auto is_exact = [&](std::int64_t i) { return seen.values[i] == seen.partners[i]; };
  const auto itself = [&](std::int64_t i) {
    job.host.checkpoint(i);
    return i;
  };
  set.points =
      job.team.compact(seen.size, is_exact, itself, [&](std::int64_t place, std::int64_t i) {
        points[place] = {{seen.values[i], 0}, seen.counts[i], 0};
      });
  set.intervals = job.team.compact(
      seen.size, [&](std::int64_t i) { return !is_exact(i); }, itself,
      [&](std::int64_t place, std::int64_t i) {
        const range cell = cell_of_limits(job.rules, seen.values[i], seen.partners[i]);
        intervals[place] = {{cell.lower, 0}, {cell.upper, 0}, seen.counts[i], 0};
      });

  double middle = 0;
  if (set.points > 0) {
    middle = points[set.points / 2].at.x;
  } else {
    const interval& cell = intervals[set.intervals / 2];
    middle = cell.lower.x > job.rules.covered.lower ? cell.lower.x
             : cell.upper.x < math::infinity        ? cell.upper.x
                                                    : 0;
  }
  if (job.rules.family.support.in_logarithms()) set.moments.origin = origin_at(middle);
  if (job.rules.centred) facts.centre = middle;
}

/// The moments are those that the counts would have if each had the mean exposure.
KULLBACK_HD void lay_exposed(const cell_job& job, const tally& seen, cell_set& set,
                             set_facts& facts) {
  const double *counts = seen.values, *exposures = seen.partners;
  set.points = seen.size;
  job.team.for_each(seen.size, [&](std::int64_t i) {
    job.cells.points_of(set)[i] = {{counts[i], 0}, seen.counts[i], 0};
    job.cells.inverses[set.first_point + i] = exposures[i];
  });
  const auto mean_of = [&](auto term) {
    return job.team.sum(seen.size, [&](std::int64_t i) { return seen.counts[i] * term(i); }) /
           seen.total;
  };
  const double mean = mean_of([=](std::int64_t i) { return counts[i]; });
  facts.exposure = mean_of([=](std::int64_t i) { return exposures[i]; });
  const auto relative = [=, scale = 1 / facts.exposure](std::int64_t i) {
    return exposures[i] * scale;
  };
  const double extra_variance = mean_of([=](std::int64_t i) {
                                  const double gap = counts[i] - mean * relative(i);
                                  return gap * gap - counts[i];
                                }) /
                                mean_of([=](std::int64_t i) { return relative(i) * relative(i); });
  set.moments.mean = mean;
  set.moments.deviation = math::sqrt(math::max(mean + extra_variance, 0.));
  set.moments.zeros = mean_of([=](std::int64_t i) { return counts[i] == 0 ? 1. : 0.; });
  if (mean == 0) facts.occupied = 1;
}

KULLBACK_HD_OUTLINED inline void lay_pairs(const cell_job& job, std::int64_t index, cell_set& set,
                                           set_facts& facts) {
  facts.fault = check_pairs_against(job, index);
  if (facts.fault) return;
  const tally& seen = job.tallies[index];
  facts.occupied = seen.size;
  facts.total = seen.total;
  set.paired = true;
  set.exposed = job.data.kind == data_kind::exposed;
  set.exposed ? lay_exposed(job, seen, set, facts) : lay_censored(job, seen, set, facts);
}

/// Gives one edge of each cell of a run its logarithm, or -inf, and moves it by the centre.
template <class Cell>
KULLBACK_HD void place_edges(const cell_job& job, std::int64_t index, Cell* cells,
                             std::int64_t size, family::outcome Cell::*edge) {
  const cell_set& set = job.cells.sets[index];
  const double centre = job.facts[index].centre;
  if (set.exposed || !(job.rules.family.discrete() || job.rules.family.support.in_logarithms())) {
    return job.team.for_each(size, [=](std::int64_t i) {
      cells[i].*edge = {(cells[i].*edge).x - centre, -math::infinity};
    });
  }
#ifdef __CUDA_ARCH__
  job.team.for_each(size, [&](std::int64_t i) {
    const double x = (cells[i].*edge).x;
    cells[i].*edge = {x - centre, x == math::infinity ? x : set.moments.origin.place(x).log_x};
  });
#else
  double logs[run_size];
  for (std::int64_t i = 0; i < size; ++i) logs[i] = (cells[i].*edge).x;
  job.host.take_logs(logs, size, set.moments.origin.x);
  for (std::int64_t i = 0; i < size; ++i) cells[i].*edge = {(cells[i].*edge).x - centre, logs[i]};
#endif
}

/// Gives a run of the cells their shares and logarithms.
KULLBACK_HD_OUTLINED inline void weigh_pairs(const cell_job& job, std::int64_t index,
                                             std::int64_t first) {
  const cell_set& set = job.cells.sets[index];
  const auto share_of = [total = job.facts[index].total](double count) {
    return math::max(count / total, std::numeric_limits<double>::min());
  };
  if (const std::int64_t size = math::min(run_size, set.points - first); size > 0) {
    point* cells = job.cells.points_of(set) + first;
    const bool has_inverses = job.rules.family.discrete() && !set.exposed;
    place_edges(job, index, cells, size, &point::at);
    job.team.for_each(size, [&](std::int64_t i) {
      cells[i].weight = share_of(cells[i].weight);
      if (has_inverses) job.cells.inverses[set.first_point + first + i] = 1 / cells[i].at.x;
    });
  }
  if (const std::int64_t size = math::min(run_size, set.intervals - first); size > 0) {
    interval* cells = job.cells.intervals_of(set) + first;
    place_edges(job, index, cells, size, &interval::lower);
    place_edges(job, index, cells, size, &interval::upper);
    job.team.for_each(size, [=](std::int64_t i) { cells[i].weight = share_of(cells[i].weight); });
  }
}

}  // namespace kullback
