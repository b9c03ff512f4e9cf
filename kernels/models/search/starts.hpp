#pragma once

#include "kernels/models/cells/moments.hpp"
#include "kernels/models/search/censored_starts.hpp"
#include "kernels/models/search/slots.hpp"

// A divergence's local minima lie where the model covers one stretch of the data, so each start is
// the family's own guess for one stretch: the whole, its halves, quarters, eighths and ends.

namespace kullback {

KULLBACK_HD constexpr descent::scouting scouting_nearby() { return {4, 2}; }
KULLBACK_HD constexpr descent::scouting scouting_far_and_wide() { return {16, 6}; }

/// As quantiles, the widest first.
KULLBACK_HD range stretch_at(int index) {
  constexpr range stretches[fit_rules::stretches] = {
      {0, 1},     {0, .5},     {.5, 1},     {.25, .75},  {0, .25},    {.25, .5},
      {.5, .75},  {.75, 1},    {0, .125},   {.125, .25}, {.25, .375}, {.375, .5},
      {.5, .625}, {.625, .75}, {.75, .875}, {.875, 1},   {0, .03},    {.97, 1}};
  return stretches[index];
}

/// Points that stand for a data set's cells, in rising order: its own, and two for each interval.
/// `room` holds them if the set has intervals.
KULLBACK_HD point_span representatives(const cell_table& table, const cell_set& set, bool discrete,
                                       point* room) {
  const point* points = table.points_of(set);
  if (set.intervals == 0) return {points, set.points};
  if (set.paired) return censored_representatives(table, set, discrete, room);

  const interval* cells = table.intervals_of(set);
  double width = 0, bounded = 0;
  for (std::int64_t i = 0; i < set.intervals; ++i) {
    if (const double own = cells[i].upper.x - cells[i].lower.x; own < math::infinity)
      width += (own - width) / ++bounded;
  }
  if (bounded == 0) width = 1;

  std::int64_t size = 0, next = 0;
  for (std::int64_t i = 0; i < set.intervals; ++i) {
    // An open cell is taken to be as wide as the others, and a discrete one ends a count early.
    const double from = cells[i].lower.x, to = cells[i].upper.x;
    const double lower = from > -math::infinity ? from : to < math::infinity ? to - width : 0;
    const double span = to < math::infinity ? to - lower - (discrete ? 1 : 0) : width;
    while (next < set.points && points[next].at.x < lower) room[size++] = points[next++];
    for (double side = -1; side < 2; side += 2) {
      const double share = 0.5 + side * 0.5 / std::numbers::sqrt3;
      room[size++] = {set.moments.origin.place(lower + share * span), cells[i].weight / 2, 0};
    }
  }
  while (next < set.points) room[size++] = points[next++];
  return {room, size};
}

KULLBACK_HD link link_at(double start, const family_traits::parameter& parameter,
                         const family::moments& data) {
  const family::domain& domain = parameter.domain;
  double spread = 1;
  if (parameter.role == family::role::location) {
    // A heavy tail's deviation says nothing about the width of its peak.
    const double widest = 20 * data.half_quartile_range;
    spread = widest > 0 ? math::min(data.deviation, widest) : data.deviation;
  } else if (!domain.has_lower() && !domain.has_upper()) {
    spread = parameter.role == family::role::tail_index ? 0.25 : data.log_deviation;
  } else if (parameter.role == family::role::typical && data.log_deviation < 1e-2) {
    spread = data.log_deviation;
  }
  return link::within(domain, start, spread > 0 ? spread : 1);
}

/// Where an end of the support moves with a tail index, it may lie so near the data that Newton's
/// steps would keep crossing it. This makes the gap between them a coordinate.
KULLBACK_HD void hold_outermost(coordinates& space, point_span sample) {
  const double location = space.links[0].centre, index = space.links[2].centre;
  const bool ends_above = index < -0.15;
  const bool starts_near = index > 0.5 && !space.links[0].is_fixed();
  // Below -1 the likelihood is unbounded, and one step could pass over the maximum.
  if (ends_above && !space.links[2].is_fixed())
    space.links[2] = link::within({-1, math::infinity}, index);
  if (space.links[1].is_fixed() || !(ends_above || starts_near)) return;
  space.held = sample(ends_above ? sample.size - 1 : 0).at.x;
  double& scale = space.links[1].centre;
  const double there = scale + index * (space.held - location);
  scale = there > 0 ? there : 0.1 * scale;
}

/// Coordinates about the family's guess for part of the data set at `index`.
KULLBACK_HD_OUTLINED inline coordinates coordinates_at(const fit_job& job, std::int64_t index,
                                                       const family::data_part& data) {
  const fit_rules& fit = job.fit;
  const cell_set& set = job.cells.sets[index];
  family::values start = formulas::start(fit.family.code, data);
  if (set.exposed) start.at[fit.family.exposed_position] /= job.facts[index].exposure;
  if (!fit.search_alternative) start = formulas::to_usual(fit.family.code, start);
  coordinates space{.alternative = fit.search_alternative};
  for (int i = 0; i < fit.family.count; ++i) {
    const family_traits::parameter& parameter = fit.family.at(i, space.alternative);
    if (fit.fixed.has(i)) {
      space.links[i] =
          link::fixed_at(fit.fixed_at[i] -
                         (parameter.role == family::role::location ? job.facts[index].centre : 0));
    } else if (i == fit.family.kinked && set.estimated) {
      space.links[i] =
          link::fixed_at(formulas::of_search(fit.family.code, [&]<class Search>(Search) {
            return Search::kink_of(set.moments, {job.cells.points_of(set), set.points});
          }));
    } else {
      space.links[i] = link_at(start[i], parameter, data.inside);
      ++space.free;
    }
  }
  if (fit.family.parameters[2].role == family::role::tail_index && set.points > 0)
    hold_outermost(space, {job.cells.points_of(set), set.points});
  return space;
}

/// A component narrower than an eighth of every bin looks like a point.
KULLBACK_HD double narrowest_width(const interval* cells, std::int64_t size) {
  double width = math::infinity;
  for (std::int64_t i = 0; i < size; ++i)
    width = math::min(width, cells[i].upper.x - cells[i].lower.x);
  return width < math::infinity ? width / 8 : 0;
}

/// The first point of a stretch, and how many it has.
struct stretch {
  std::int64_t first = 0, size = 0;

  stretch() = default;
  KULLBACK_HD stretch(point_span sample, double total, range quantiles) {
    double below = 0;
    for (; quantiles.lower > 0 && first + 1 < sample.size &&
           below + sample(first).weight <= quantiles.lower * total;
         ++first)
      below += sample(first).weight;
    for (; first + size < sample.size && (quantiles.upper == 1 || below < quantiles.upper * total);
         ++size)
      below += sample(first + size).weight;
  }
};

KULLBACK_HD void add_many_starts(const fit_job& job, std::int64_t index, std::int64_t searched,
                                 descent_slots& slots) {
  constexpr int broad_stretches = 4, few_bins = 8;
  const fit_rules& fit = job.fit;
  const cell_set& set = job.cells.sets[searched];
  const bool discrete = fit.family.discrete(), components = fit.family.has_components;
  const point_span sample = representatives(job.cells, set, discrete,
                                            job.representatives + index * job.representative_room);
  double total = 0;
  for (std::int64_t i = 0; i < sample.size; ++i) total += sample(i).weight;

  // A likelihood must cover all the data, so it has few minima unless a part is fixed.
  const bool few_minima =
      job.rules.likelihood() && !components && (fit.constrained.empty() || discrete);
  const double narrowest = narrowest_width(job.cells.intervals_of(set), set.intervals);
  // Censoring adds no maximum where the density is log-concave, nor in trials of the other smooth
  // families that have only one.
  const bool one_minimum = set.paired && !set.truncated && fit.has_one_minimum(true) &&
                           fit.family.kinked < 0 &&
                           fit.family.parameters[2].role != family::role::tail_index;
  const int turns = one_minimum ? 1 : few_minima ? broad_stretches : fit_rules::stretches;
  stretch tried[fit_rules::stretches];
  for (int turn = 0; turn < turns; ++turn) {
    const stretch own = tried[turn] = {sample, total, stretch_at(turn)};
    bool needless = turn > 0 && own.size < (discrete ? 1 : 2);
    for (int i = 0; i < turn; ++i)
      needless |= tried[i].first == own.first && tried[i].size == own.size;
    if (needless) continue;

    const auto moments = [&](point_span points) {
      return moments_of(points, set.moments.origin, job.runs_of(index), job.host);
    };
    const std::int64_t outside = components ? sample.size - own.size : 0;
    coordinates space =
        coordinates_at(job, index,
                       {moments({sample.points + own.first, own.size}),
                        moments({sample.points, outside, own.first, own.size}), fit.given()});
    for (int i = 0; i < fit.family.count; ++i) {
      if (fit.family.parameters[i].role == family::role::width && !fit.fixed.has(i))
        space.links[i].lower += narrowest;
    }
    slots.add(searched, space,
              {components ? 1 : scouting_nearby().rounds, scouting_nearby().radius});
    if (turn > 0 || few_minima) continue;

    // Scouting can leave a narrow basin for a plateau, or never reach a distant one.
    slots.add(searched, space);
    slots.add(searched, space, scouting_far_and_wide());
    const auto add_displaced = [&](double distance) {
      for (int way = 0; way < 2 * space.free; ++way)
        slots.add(searched, space).position[way / 2] = way % 2 == 0 ? -distance : distance;
    };
    // At an end of its domain, a discrete family puts all its mass on one outcome.
    if (discrete) add_displaced(12);
    // On a few bins a basin can be so shallow that a step passes over it.
    if (!components && set.points == 0 && set.intervals <= few_bins) add_displaced(1.5);
  }
}

/// Why a data set cannot be fitted although it has cells.
KULLBACK_HD diagnosis check_fittable(const fit_job& job, std::int64_t index) {
  const fit_rules& fit = job.fit;
  const cell_set& set = job.cells.sets[index];
  if (job.data.kind == data_kind::censored) {
    if (const diagnosis fault = check_overlap(job, index)) return fault;
  } else if (job.facts[index].occupied == 1 && fit.estimated > (fit.family.discrete() ? 1 : 0)) {
    return {finding::constant_data};
  }
  if (!family::is_given(fit.family.parameters[fit.family.given()].role)) return {};
  if (!fit.family.has_trials()) {
    // Only a likelihood needs every cell to be possible.
    const double least = set.points > 0 ? job.cells.points_of(set)[0].at.x : fit.given();
    return {
        least < fit.given() && job.rules.likelihood() ? finding::below_threshold : finding::none,
        fit.family.given(), least, fit.given()};
  }
  double largest = set.points > 0 ? job.cells.points_of(set)[set.points - 1].at.x : 0;
  for (std::int64_t i = 0; i < set.intervals; ++i) {
    const double lower = job.cells.intervals_of(set)[i].lower.x;
    if (set.tail_start == 0 || lower < set.tail_start) largest = math::max(largest, lower);
  }
  return {largest > fit.fixed_at[0] ? finding::beyond_trials : finding::none, 0, largest,
          fit.fixed_at[0]};
}

KULLBACK_SHARED census run_stage(const start_search& job, std::int64_t index, std::int64_t) {
  descent_slots slots(job, index);
  if (job.earlier != nullptr) job.earlier[index].state = descent::phase::unused;
  diagnosis& fault = job.facts[index].fault;
  if (!fault && !job.at_limit) fault = check_fittable(job, index);
  if (!fault && (!job.at_limit || job.doubtful[index])) {
    const bool thinned = job.thins(job.cells.sets[index].cells());
    const std::int64_t searched = thinned ? job.data.size + index : index;
    cell_set& set = job.cells.sets[searched];
    if (thinned && set.only_likelihood)
      set.moments = moments_of({job.cells.points_of(set), set.points}, set.moments.origin,
                               job.runs_of(index), job.host);
    if (job.fit.has_one_minimum(set.has_plain_likelihood())) {
      slots.add(
          searched,
          coordinates_at(job, index, {set.moments, {.origin = {}, .share = 0}, job.fit.given()}));
    } else {
      add_many_starts(job, index, searched, slots);
    }
  }
  slots.clear_rest();
  return {};
}

}  // namespace kullback
