#include "host/engine/formulas/global_search.hpp"

#include <algorithm>
#include <deque>
#include <numeric>

#include "kernels/cpu/formula_values.hpp"

namespace kullback {
namespace {

/// A random candidate that takes more panels is not worth knowing.
constexpr int panels_when_scattering = 200, panels_when_descending = 4000;
constexpr int chains_in_a_wave = 4, generations = 3;
/// Minima that differ by less are the same.
constexpr double distinct = 1e-8;

bool is_interior(const formula_descent& found) {
  return found.state == formula_descent::phase::converged &&
         std::ranges::count(found.boundary.open, opening::none) == max_parameters;
}

}  // namespace

std::vector<global_search::chain> global_search::scatter(trial_runner& quick,
                                                         std::span<explored_set> sets,
                                                         int wave) const {
  const int each = 24 * std::max(fit_.estimated, 1);
  for (explored_set& set : sets) {
    for (int i = 0; !set.is_done && i < each; ++i) quick.add(set.index, set.guesses.anywhere());
  }
  const std::span<const double> scores = quick.score();
  std::vector<chain> chains;
  std::vector<int> order(each);
  for (int first = 0; explored_set & set : sets) {
    if (set.is_done) continue;
    std::iota(order.begin(), order.end(), first);
    std::ranges::partial_sort(order, order.begin() + chains_in_a_wave, {},
                              [&](int i) { return std::pair(scores[i], i); });
    for (int i = first; set.example_is_at_fault && i < first + each; ++i) {
      if (i == first || !quick.was_at_fault(i))
        set.example = quick.candidate(i), set.example_is_at_fault = quick.was_at_fault(i);
    }
    // Later, half of the chains keep most of the best minimum, and move the rest of it.
    const int kept =
        wave > 0 && !set.minima.empty() && fit_.estimated > 2 ? chains_in_a_wave / 2 : 0;
    for (int i = 0; i < chains_in_a_wave - kept; ++i)
      chains.push_back({&set, quick.candidate(order[i]), scores[order[i]]});
    for (int i = 0; i < kept; ++i) {
      const formula_descent& best = set.minima[0];
      chains.push_back({&set, set.guesses.shaken(best.space(best.position)), math::infinity});
    }
    first += each;
  }
  return chains;
}

void global_search::improve(trial_runner& quick, std::vector<chain>& chains) const {
  const int each = 4 * fit_.estimated;
  for (int generation = 0; generation < generations && each > 4; ++generation) {
    for (const chain& own : chains) {
      for (int i = 0; i < each; ++i)
        quick.add(own.set->index, i == 0 && own.value == math::infinity
                                      ? own.theta
                                      : own.set->guesses.varied(own.theta));
    }
    const std::span<const double> scores = quick.score();
    for (std::size_t i = 0; i < scores.size(); ++i) {
      chain& own = chains[i / each];
      if (scores[i] < own.value) own.theta = quick.candidate(i), own.value = scores[i];
    }
  }
}

bool global_search::has_collapsed(const formula_descent& found) const {
  constexpr std::int64_t few = 4;
  constexpr double contrast = 30;
  const cell_set& set = data_.sets[found.set];
  if (fit_.family.discrete() || set.points == 0) return false;
  const std::span<const point> points(data_.points_of(set), set.points);
  const family::values theta = found.space(found.position);
  const formula::bulk seen{points.front().at.x, points.back().at.x};
  const formula::landmarks marks = cpu::formulas().landmarks_of(family_.program, theta, seen);
  for (const double mark : std::span(marks.at, marks.count)) {
    std::int64_t near =
        std::ranges::partition_point(points, [=](const point& each) { return each.at.x < mark; }) -
        points.begin();
    if (near == set.points || (near > 0 && mark - points[near - 1].at.x < points[near].at.x - mark))
      --near;
    const std::int64_t first = std::max<std::int64_t>(near - few, 0),
                       last = std::min(near + few, set.points - 1);
    const double x[] = {points[first].at.x, points[near].at.x, points[last].at.x};
    double levels[3], weight = 0;
    cpu::formulas().log_densities(family_.program, theta, std::span(x, 3), levels);
    for (std::int64_t i = first; i <= last; ++i) weight += points[i].weight;
    const double beside = std::max(first < near ? levels[0] : -math::infinity,
                                   last > near ? levels[2] : -math::infinity);
    if (!(levels[1] > beside + std::log(contrast))) continue;
    const family::outcomes& support = fit_.family.support;
    const double total =
        cpu::formulas()
            .integrate(family_.program, theta, {support.ends.lower, support.end()}, seen)
            .log;
    if (!(std::exp(levels[1] - total) * (x[2] - x[0]) < contrast * weight / 4)) return true;
  }
  return false;
}

void global_search::descend(trial_runner& careful, const std::vector<chain>& chains) const {
  std::deque<formula_descent> descents;
  std::vector<formula_descent*> running;
  std::vector<double> least(data_.size, math::infinity);
  for (const chain& own : chains) {
    running.push_back(&descents.emplace_back(own.set->index, own.set->guesses.about(own.theta)));
    if (!own.set->minima.empty()) least[own.set->index] = own.set->minima[0].value;
  }
  careful.descend(running, [&](const formula_descent& found, double fall) {
    if (has_collapsed(found)) return true;
    // At this rate it would take hundreds of rounds to catch up with another.
    const bool lags = found.value - least[found.set] > 50 * fall + distinct;
    least[found.set] = std::min(least[found.set], found.value);
    return lags;
  });
  for (std::size_t i = 0; i < chains.size(); ++i) {
    explored_set& set = *chains[i].set;
    const formula_descent& found = descents[i];
    if (found.value == math::infinity) continue;
    const bool has_closed = has_collapsed(found);
    set.collapsed |= has_closed;
    if (has_closed || !found.used()) continue;
    const auto place = std::ranges::upper_bound(
        set.minima, handicapped(found) + tolerance::rounding, {}, handicapped);
    set.minima.insert(place, found);
  }
}

bool global_search::is_confirmed(const explored_set& set, int waves) const {
  if (set.minima.empty()) return false;
  const formula_descent& best = set.minima[0];
  const int peaks = family_.program.hints.hidden_peaks;
  const auto hits = std::ranges::count_if(set.minima, [&](const formula_descent& each) {
    return each.value < best.value + (is_interior(best) ? distinct : 100 * distinct);
  });
  return waves >= peaks && hits >= (is_interior(best) ? 3 : peaks > 0 ? 8 : 5);
}

void global_search::run(formula_scorer& scorer, std::span<explored_set> sets,
                        int most_waves) const {
  trial_runner quick(scorer, panels_when_scattering), careful(scorer, panels_when_descending);
  std::vector<chain> given;
  for (explored_set& set : sets) {
    for (const family::values& theta : set.starts) given.push_back({&set, theta, math::infinity});
    set.starts.clear();
  }
  descend(careful, given);
  const bool starts_everywhere =
      (family_.has_start.bits | fit_.fixed.bits) + 1 == 1U << fit_.family.count;
  for (explored_set& set : sets) set.is_done = starts_everywhere && !set.minima.empty();

  for (int wave = 0; wave < most_waves && !std::ranges::all_of(sets, &explored_set::is_done);
       ++wave) {
    std::vector<chain> chains = scatter(quick, sets, wave);
    improve(quick, chains);
    descend(careful, chains);
    for (explored_set& set : sets) set.is_done = set.is_done || is_confirmed(set, wave + 1);
  }
}

}  // namespace kullback
