#include "host/engine/fitting/starts.hpp"

#include <algorithm>
#include <cmath>

#include "host/engine/fitting/search_data.hpp"
#include "host/engine/models/moments.hpp"

namespace kullback {
namespace {

constexpr descent::scouting nearby{4, 2}, far_and_wide{16, 6};
constexpr std::ptrdiff_t kinks_from_start = 16, kinks_nearby = 8, few_bins = 8;

/// Stretches of the data, as quantiles, the widest first.
constexpr range stretches[] = {{0, 1},      {0, .5},    {.5, 1},    {.25, .75},  {0, .25},
                               {.25, .5},   {.5, .75},  {.75, 1},   {0, .125},   {.125, .25},
                               {.25, .375}, {.375, .5}, {.5, .625}, {.625, .75}, {.75, .875},
                               {.875, 1},   {0, .03},   {.97, 1}};
constexpr std::size_t broad_stretches = 4;

link link_at(double start, const family::parameter& parameter, const family::moments& data) {
  if (parameter.domain.lower == -math::infinity) {
    const double spread =
        parameter.role == family::role::location ? data.deviation : data.log_deviation;
    return {link::line, start, spread > 0 ? spread : 1};
  }
  if (parameter.domain.upper == math::infinity) {
    const bool tight = parameter.role == family::role::typical && data.log_deviation > 0 &&
                       data.log_deviation < 1e-2;
    return {link::half_line, start > 0 && start < math::infinity ? start : 1,
            tight ? data.log_deviation : 1};
  }
  const double share = start >= 1 ? 0.99 : start > 0 ? start : 0.01;
  return {link::unit, std::log(share) - std::log1p(-share)};
}

coordinates coordinates_at(const family::window& data, const cell_set& set, double least,
                           const fit_setup& setup, double centre) {
  family::values start = setup.family.start(data);
  if (start.alternative && !setup.search_alternative) start = setup.family.from_alternative(start);
  coordinates space{.alternative = setup.search_alternative};
  for (int i = 0; i < setup.family.count(); ++i) {
    const family::parameter& parameter = setup.family.parameter(i, space.alternative);
    if (setup.fixed[i]) {
      space.links[i].centre =
          *setup.fixed[i] - (parameter.role == family::role::location ? centre : 0);
    } else if (parameter.role == family::role::minimum && set.estimated) {
      space.links[i].centre = least;
    } else {
      space.links[i] = link_at(start[i], parameter, data.inside);
      ++space.free;
    }
  }
  return space;
}

/// A component narrower than an eighth of every bin looks like a point.
double narrowest_width(std::span<const interval> cells) {
  double width = math::infinity;
  for (const interval& cell : cells) width = std::min(width, cell.upper.x - cell.lower.x);
  return std::isfinite(width) ? width / 8 : 0;
}

void add_displaced_starts(std::vector<descent>& descents, std::int64_t set,
                          const coordinates& space, double distance) {
  for (int axis = 0; axis < space.free; ++axis) {
    for (const double way : {-1, 1})
      descents.emplace_back(set, space).position[axis] = way * distance;
  }
}

}  // namespace

bool has_one_minimum(const fit_setup& setup, const cell_set& set) {
  return set.plain && !setup.constrained && setup.family.optimum != family::optimum_kind::several;
}

bool has_closed_form(const fit_setup& setup, const cell_set& set) {
  return has_one_minimum(setup, set) && setup.family.optimum == family::optimum_kind::at_start;
}

void add_starts(std::vector<descent>& descents, const cell_store& store, std::int64_t index,
                const fit_setup& setup, double centre) {
  const cell_set& set = store.sets[index];
  family::window data{
      set.moments, {.origin = {}, .share = 0}, setup.family.has_trials() ? *setup.fixed[0] : 0};
  if (has_one_minimum(setup, set)) {
    descents.emplace_back(index, coordinates_at(data, set, set.moments.least, setup, centre));
    return;
  }

  std::vector<point> storage, rest;
  const std::span<const point> sample = representatives(store, set, setup.family, storage);
  std::vector<double> below{0};
  for (const point& seen : sample) below.push_back(below.back() + seen.weight);

  // A likelihood must cover all the data, so it has few minima unless a part is fixed.
  const bool mixture = setup.family.components != nullptr;
  const bool few_minima = setup.rule == measure::cell_rule::likelihood && !mixture &&
                          (!setup.constrained || setup.family.discrete());
  const double narrowest = mixture ? narrowest_width(store.intervals_of(set)) : 0;
  std::vector<std::pair<std::ptrdiff_t, std::ptrdiff_t>> tried;
  for (const range stretch :
       std::span(stretches).first(few_minima ? broad_stretches : std::size(stretches))) {
    const auto first = stretch.lower == 0 ? 0
                                          : std::upper_bound(below.begin(), below.end(),
                                                             stretch.lower * below.back()) -
                                                below.begin() - 1;
    const auto end = stretch.upper == 1 ? std::ssize(sample)
                                        : std::lower_bound(below.begin(), below.end(),
                                                           stretch.upper * below.back()) -
                                              below.begin();
    if (std::find(tried.begin(), tried.end(), std::pair(first, end)) != tried.end()) continue;
    if (!tried.empty() && !setup.family.discrete() && end - first < 2) continue;
    tried.emplace_back(first, end);

    data.inside = moments_of(sample.subspan(first, end - first), set.moments.origin);
    if (mixture) {
      rest.assign(sample.begin(), sample.begin() + first);
      rest.insert(rest.end(), sample.begin() + end, sample.end());
      data.outside = moments_of(rest, set.moments.origin);
    }
    coordinates space = coordinates_at(data, set, sample[0].at.x, setup, centre);
    for (int i = 0; i < setup.family.count(); ++i) {
      if (setup.family.parameters[i].role == family::role::width && !setup.fixed[i])
        space.links[i].floor = narrowest;
    }
    descents.emplace_back(index, space,
                          descent::scouting{mixture ? 1 : nearby.rounds, nearby.radius});
    if (tried.size() == 1 && !few_minima) {
      // Scouting can leave a narrow basin for a plateau, or never reach a distant one.
      descents.emplace_back(index, space);
      descents.emplace_back(index, space, far_and_wide);
      // At an end of its domain, a discrete family puts all its mass on one outcome.
      if (setup.family.discrete()) add_displaced_starts(descents, index, space, 12);
      // On a few bins a basin can be so shallow that a step passes over it.
      if (!mixture && set.points == 0 && set.intervals <= few_bins)
        add_displaced_starts(descents, index, space, 1.5);
    }
  }
}

void add_kink_starts(std::vector<descent>& descents, const cell_store& store, const descent& smooth,
                     int position) {
  const std::span<const interval> cells = store.intervals_of(store.sets[smooth.set]);
  const family::values theta = smooth.space(smooth.position);
  const auto near =
      std::partition_point(cells.begin(), cells.end(),
                           [&](const interval& cell) { return cell.lower.x < theta[position]; }) -
      cells.begin();
  coordinates space = smooth.space;
  --space.free;
  for (std::ptrdiff_t i = 0; i < std::ssize(cells); ++i) {
    if (cells[i].lower.x <= 0 || (i >= kinks_from_start && std::abs(i - near) > kinks_nearby))
      continue;
    space.links[position] = {link::fixed, cells[i].lower.x};
    descents.emplace_back(smooth.set, space, nearby);
  }
}

}  // namespace kullback
