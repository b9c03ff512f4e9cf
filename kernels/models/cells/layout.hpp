#pragma once

#include "kernels/models/cells/binning.hpp"
#include "kernels/models/cells/checks.hpp"
#include "kernels/models/cells/entropy.hpp"
#include "kernels/models/cells/moments.hpp"
#include "kernels/models/cells/pairs.hpp"

// Lays a data set out as cells, by the rule of the measure. Until `weigh_cells`, a cell has only
// its edges, and its count in the place of its weight.

namespace kullback {

/// The occupied bins of a source, cut down to what the model covers. For a partition each gap joins
/// its nearest occupied bins, and each tail is a cell too. Cell i + 1 is bin i, between the tails.
template <class Bins>
class covering {
 public:
  KULLBACK_HD covering(team crew, const cell_rules& rules, const Bins& bins)
      : bins_(bins),
        covered_(rules.covered),
        partition_(rules.rule == measure::cell_rule::partition),
        first_(crew.find(bins.size(), [&](std::int64_t i) { return bins.occupied(i); })),
        last_(bins.size() - 1 - crew.find(bins.size(), [&](std::int64_t i) {
          return bins.occupied(bins.size() - 1 - i);
        })) {
    if (!partition_) return;
    const double least = crew.least(
        bins.size(), [&](std::int64_t i) { return bins.occupied(i) ? bins[i].count : 1; });
    const double tail = math::max(math::min(least, 1.) / 2, 0x1p-1074);
    const double start = bins[first_].lower, end = bins[last_].upper;
    if (start > covered_.lower) lower_tail = {covered_.lower, start, tail};
    if (end < covered_.upper) upper_tail = {math::max(end, covered_.lower), covered_.upper, tail};
  }

  KULLBACK_HD std::int64_t size() const { return bins_.size() + 2; }
  KULLBACK_HD bool occupied(std::int64_t i) const {
    return i == 0             ? lower_tail.count > 0
           : i > bins_.size() ? upper_tail.count > 0
                              : bins_.occupied(i - 1);
  }
  KULLBACK_HD bin operator[](std::int64_t i) const {
    if (i == 0 || i > bins_.size()) return i == 0 ? lower_tail : upper_tail;
    bin cell = bins_[--i];
    // A cell that lies wholly outside the model has no mass.
    if (!outside(cell))
      cell = {math::max(cell.lower, covered_.lower), math::min(cell.upper, covered_.upper),
              cell.count};
    if (partition_ && i > first_) cell.lower = bins_.border(neighbour(i, -1), i);
    if (partition_ && i < last_) cell.upper = bins_.border(i, neighbour(i, 1));
    return cell;
  }

  KULLBACK_HD diagnosis check_inside(team crew) const {
    if (!outside(bins_[first_]) && !outside(bins_[last_])) return {};
    const bin cell = bins_[crew.find(
        last_, [&](std::int64_t i) { return bins_.occupied(i) && outside(bins_[i]); })];
    return {finding::cell_outside_model, 0, cell.lower, cell.upper};
  }

  bin lower_tail{}, upper_tail{};

 private:
  KULLBACK_HD bool outside(bin cell) const {
    return cell.upper <= covered_.lower || cell.lower >= covered_.upper;
  }
  KULLBACK_HD std::int64_t neighbour(std::int64_t i, int way) const {
    do i += way;
    while (!bins_.occupied(i));
    return i;
  }

  const Bins& bins_;
  range covered_;
  bool partition_;
  std::int64_t first_, last_;
};

/// `total` is that of the bins' counts.
template <class Bins>
KULLBACK_HD void write_cells(const cell_job& job, const Bins& bins, double total, cell_set& set,
                             set_facts& facts) {
  const cell_rules& rules = job.rules;
  const covering<Bins> cells(job.team, rules, bins);
  if (rules.within_support || rules.truncated) facts.fault = cells.check_inside(job.team);
  if (facts.fault) return;

  const auto cell_at = [&](std::int64_t i) {
    job.host.checkpoint(i);
    return cells[i];
  };
  const auto is_point = [&](std::int64_t i) {
    if (!rules.family.discrete()) return false;
    const bin cell = cells[i];
    return cell.upper == cell.lower + 1 &&
           cell.lower >= math::max(math::min(rules.family.support.ends.lower, 0.), -0x1p53);
  };
  point* points = job.cells.points_of(set);
  interval* intervals = job.cells.intervals_of(set);
  if (rules.family.discrete()) {
    set.points = job.team.compact(
        cells.size(), [&](std::int64_t i) { return cells.occupied(i) && is_point(i); }, cell_at,
        [=](std::int64_t place, bin cell) {
          points[place] = {{cell.lower, 0}, cell.count, 0};
        });
  }
  const int tails = (cells.lower_tail.count > 0 ? 1 : 0) + (cells.upper_tail.count > 0 ? 1 : 0);
  if (set.points < bins.size() + tails) {
    set.intervals = job.team.compact(
        cells.size(), [&](std::int64_t i) { return cells.occupied(i) && !is_point(i); }, cell_at,
        [=](std::int64_t place, bin cell) {
          intervals[place] = {{cell.lower, 0}, {cell.upper, 0}, cell.count, 0};
        });
  }
  facts.occupied = set.cells() - tails;
  facts.total = total + cells.lower_tail.count + cells.upper_tail.count;
  set.tail_start = cells.upper_tail.lower;
  if (cells.upper_tail.count > 0)
    set.log_without_tail = math::log1p(-cells.upper_tail.count / facts.total);
}

KULLBACK_HD diagnosis check_whole_edges(team crew, const given_bins& bins) {
  const auto lacks_count = [&](std::int64_t i) {
    return bins.occupied(i) && bins.edge(i) >= bins.edge(i + 1);
  };
  const std::int64_t at = crew.find(bins.size(), [&](std::int64_t i) {
    return lacks_count(i) || (bins.edge(i + 1) >= 0x1p53 && bins.edge(i + 1) < math::infinity);
  });
  if (at == bins.size()) return {};
  const double* edges = bins.data.values + at;
  return lacks_count(at) ? diagnosis{finding::bin_without_count, at, edges[0], edges[1]}
                         : diagnosis{finding::edge_too_large, at + 1, edges[1]};
}

KULLBACK_HD void write_given_bins(const cell_job& job, std::int64_t index, cell_set& set,
                                  set_facts& facts) {
  given_bins bins{job.data.kind, job.data[index], job.rules.family.discrete()};
  double total = job.tallies[index].total;
  if (bins.discrete) facts.fault = check_whole_edges(job.team, bins);
  if (bins.kind == data_kind::density) {
    bins.area = job.team.sum(bins.size(), [&](std::int64_t i) { return bins.count(i); });
    total = 1;
    if (!(bins.area >= std::numeric_limits<double>::min() && bins.area < math::infinity))
      facts.fault = {finding::area_not_normal, 0, bins.area};
  }
  if (!facts.fault) write_cells(job, bins, total, set, facts);
}

/// The index at which the weights reach half of their total.
template <class WeightAt>
KULLBACK_HD std::int64_t middle_of(std::int64_t size, double total, WeightAt weight_at) {
  std::int64_t i = 0;
  for (double below = weight_at(0); below < total / 2 && i + 1 < size;) below += weight_at(++i);
  return i;
}

/// Continuous observations become points in `weigh_cells`.
KULLBACK_HD void lay_observations(const cell_job& job, std::int64_t index, cell_set& set,
                                  set_facts& facts) {
  tally& sample = job.tallies[index];
  if (std::isnan(sample.entropy)) sample.entropy = entropy_from(sample, job.runs_of(index));
  set.points = job.rules.moments_suffice ? 2 : sample.size;
  set.estimated = true;
  set.entropy = sample.entropy;
  facts.occupied = sample.size;
  facts.total = sample.total;
  std::int64_t middle = sample.size / 2;
  if (sample.is_unsorted())
    middle = middle_of(sample.size, sample.total, [&](std::int64_t i) { return sample.counts[i]; });
  if (job.rules.family.support.in_logarithms())
    set.moments.origin = origin_at(sample.values[middle]);
  if (!job.rules.centred) return;
  if (sample.total != double(sample.size))
    middle = middle_of(sample.size, sample.total, [&](std::int64_t i) { return sample.counts[i]; });
  facts.centre = sample.values[middle];
}

KULLBACK_HD void lay_bins(const cell_job& job, std::int64_t index, cell_set& set,
                          set_facts& facts) {
  const data_kind kind = job.data.kind;
  const tally& seen = job.tallies[index];
  const bool discrete = job.rules.family.discrete();
  if (!is_sample(kind)) {
    write_given_bins(job, index, set, facts);
  } else if (discrete) {
    write_cells(job, outcome_bins{seen, open_outcome(job.team, kind, job.data[index])}, seen.total,
                set, facts);
  } else {
    write_cells(job, quantile_bins(seen, job.rules.bins), seen.total, set, facts);
  }
  if (facts.fault || !(job.rules.centred || job.rules.family.support.in_logarithms())) return;

  const interval* cells = job.cells.intervals_of(set);
  const interval& middle =
      cells[middle_of(set.intervals, facts.total, [&](std::int64_t i) { return cells[i].weight; })];
  const double lower = middle.lower.x, upper = middle.upper.x;
  if (job.rules.family.support.in_logarithms())
    set.moments.origin = origin_at(lower > 0 ? lower : upper);
  if (job.rules.centred)
    facts.centre = lower > -math::infinity ? lower : upper < math::infinity ? upper : 0;
}

KULLBACK_SHARED census run_stage(const lay_cells& job, std::int64_t index, std::int64_t) {
  const cell_rules& rules = job.rules;
  cell_set set{.first_point = index * job.point_room, .first_interval = index * job.interval_room};
  set_facts facts{job.tallies[index].fault};
  if (!facts.fault)
    facts.fault =
        check_against(job.team, rules, job.data.kind, job.data[index], job.tallies[index]);
  if (!facts.fault) {
    if (rules.takes_density_at(job.data.kind)) {
      lay_observations(job, index, set, facts);
    } else if (is_paired(job.data.kind)) {
      lay_pairs(job, index, set, facts);
    } else {
      lay_bins(job, index, set, facts);
    }
  }
  if (facts.fault) set.points = set.intervals = 0;

  set.truncated = rules.truncated;
  if (set.truncated) {
    set.truncation_lower = set.moments.origin.place(rules.covered.lower);
    set.truncation_upper = set.moments.origin.place(rules.covered.upper);
    set.truncation_lower.x -= facts.centre;
    set.truncation_upper.x -= facts.centre;
  }
  set.only_likelihood = rules.likelihood() && set.intervals == 0 && !set.truncated && !set.paired;
  job.cells.sets[index] = set;
  job.facts[index] = facts;
  return {.points = set.points,
          .intervals = set.intervals,
          .beyond_likelihood = !facts.fault && !set.only_likelihood};
}

}  // namespace kullback
