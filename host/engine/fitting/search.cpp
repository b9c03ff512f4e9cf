#include "host/engine/fitting/search.hpp"

#include <algorithm>
#include <numeric>

#include "host/engine/context_state.hpp"
#include "host/engine/fitting/search_data.hpp"
#include "host/engine/fitting/starts.hpp"
#include "host/engine/measure_lookup.hpp"
#include "kernels/cpu/threads.hpp"

namespace kullback {
namespace {

/// Of the distinct minima on thinned data, this many of the best are refined on all of it.
constexpr std::size_t minima_to_polish = 3;

int position_of(family::role role, const family_entry& family) {
  for (int i = 0; i < family.count(); ++i) {
    if (family.parameters[i].role == role) return i;
  }
  return -1;
}

std::ptrdiff_t values_within(std::span<const point> sample, range span) {
  const auto position = [&](double x) {
    return std::partition_point(sample.begin(), sample.end(),
                                [&](const point& seen) { return seen.at.x < x; });
  };
  return position(span.upper) - position(span.lower);
}

/// Whether the fit is free to close the family's core on one observation.
bool may_collapse(const fit_setup& setup) {
  for (int i = 0; i < setup.family.count(); ++i) {
    if (setup.fixed[i] && setup.family.parameters[i].role != family::role::location) return false;
  }
  return setup.family.core != nullptr;
}

/// Whether each component spreads over several distinct values. One that covers only a handful and
/// is far narrower than the other is a chance cluster.
bool components_hold(std::span<const point> sample, const std::array<range, 2>& components) {
  for (int i = 0; i < 2; ++i) {
    const auto [lower, upper] = components[i];
    const bool narrow = 20 * (upper - lower) < components[1 - i].upper - components[1 - i].lower;
    if (values_within(sample, components[i]) < (narrow ? 12 : 3)) return false;
  }
  return true;
}

}  // namespace

minimum_search::minimum_search(context& engine, const fit_setup& setup, cell_store& store)
    : engine_(engine),
      setup_(setup),
      store_(store),
      sets_(std::ssize(store.sets)),
      centres_(sets_),
      best_(sets_) {
  const bool located = position_of(family::role::location, setup.family) >= 0;
  for (std::int64_t i = 0; i < sets_; ++i) {
    if (located) centres_[i] = recentre(store, store.sets[i], setup.family);
    const cell_set& set = store.sets[i];
    const bool thin = set.estimated && set.points > points_worth_thinning;
    searched_.push_back(thin ? std::ssize(store.sets) : i);
    if (thin) store.sets.push_back(thinned(store, set, cpu::thread_count(engine.options())));
  }
  start();
  descend(descents_);
  try_likeliest();
  polish();
  try_kinks();
}

void minimum_search::start() {
  constexpr std::int64_t per_task = 512;
  std::vector<std::vector<descent>> parts((sets_ + per_task - 1) / per_task);
  first_descent_.resize(sets_ + 1);
  cpu::parallel_runs(engine_.options(), sets_, per_task, [&](std::int64_t first, std::int64_t end) {
    std::vector<descent>& part = parts[first / per_task];
    for (std::int64_t set = first; set < end; ++set) {
      const auto before = std::ssize(part);
      add_starts(part, store_, searched_[set], setup_, centres_[set]);
      first_descent_[set + 1] = std::ssize(part) - before;
    }
  });
  std::partial_sum(first_descent_.begin(), first_descent_.end(), first_descent_.begin());
  descents_.reserve(first_descent_.back());
  for (std::vector<descent>& part : parts) {
    descents_.insert(descents_.end(), part.begin(), part.end());
    part = std::vector<descent>();
  }
}

// Moments understate the spread within wide bins, and then every start leads to a model that
// matches the fullest bin alone. The likelihood has no such minimum.
void minimum_search::try_likeliest() {
  if (setup_.rule == measure::cell_rule::likelihood) return;
  for (std::int64_t set = 0; set < sets_; ++set)
    from_likeliest_.emplace_back(set, descents_of(set)[0].space);
  scoring likelihood = setup_.scoring(setup_.search_alternative);
  likelihood.measure = find_measure("kl");
  run(from_likeliest_, likelihood);
  for (descent& each : from_likeliest_) {
    const direction likeliest = each.position;
    each = descent(each.set, each.space);
    each.position = likeliest;
  }
  descend(from_likeliest_);
}

void minimum_search::polish() {
  for (std::int64_t set = 0; set < sets_; ++set) {
    if (searched_[set] == set) continue;
    std::vector<descent> found(descents_of(set).begin(), descents_of(set).end());
    for (descent& each : found) each.set = set;
    std::erase_if(found, [&](const descent& each) { return !admissible(each); });
    std::stable_sort(found.begin(), found.end(),
                     [](const descent& a, const descent& b) { return a.value < b.value; });
    std::size_t kept = 0;
    for (std::size_t i = 0; i < found.size() && kept < minima_to_polish; ++i) {
      // Thinning moves a divergence by far less than 1e-3, so a minimum that is worse by more stays
      // so.
      if (i > 0 &&
          !(found[i].value > found[i - 1].value + 1e-8 && found[i].value < found[0].value + 1e-3))
        continue;
      polished_.push_back(found[i]);
      polished_.back().resume(set);
      ++kept;
    }
  }
  descend(polished_);
}

void minimum_search::try_kinks() {
  const int position = position_of(family::role::minimum, setup_.family);
  if (position < 0 || setup_.fixed[position]) return;
  for (const descent* smooth : best_) add_kink_starts(on_kinks_, store_, *smooth, position);
  descend(on_kinks_);
  if (setup_.rule == measure::cell_rule::likelihood) return;

  // q log q falls steeply from q = 0, so a further minimum lies just below each edge.
  for (const descent& pinned : on_kinks_) {
    const family::values theta = pinned.space(pinned.position);
    coordinates space = pinned.space;
    for (int i = 0; i < setup_.family.count(); ++i) space.links[i].centre = theta[i];
    space.links[position] = {link::half_line, theta[position] * 0.999};
    ++space.free;
    beside_kinks_.emplace_back(pinned.set, space);
  }
  descend(beside_kinks_);
}

bool minimum_search::admissible(const descent& found) const {
  const cell_set& set = store_.sets[found.set];
  if (set.estimated && may_collapse(setup_))
    return values_within(store_.points_of(set), setup_.family.core(found.space(found.position))) >
           1;
  if (setup_.family.components == nullptr) return true;
  const family::values theta = found.space(found.position);
  // With parameters fixed the components cannot be swapped into order afterwards.
  if (setup_.constrained && !(setup_.fixed[1] && setup_.fixed[3]) &&
      setup_.family.ordered(theta)[1] != theta[1])
    return false;
  // Against bins the widths have a floor, and the divergence is bounded anyway.
  if (!set.estimated || (setup_.fixed[2] && setup_.fixed[4])) return true;
  return components_hold(store_.points_of(set), setup_.family.components(theta));
}

bool minimum_search::better(const descent& a, const descent& b) const {
  // A search that is stuck in a minimum's basin does not outrank one that reached it.
  const auto handicapped = [](const descent& found) {
    return found.value + (found.state == descent::phase::converged ? 0 : 1e-9);
  };
  return handicapped(a) < handicapped(b) - 1e-13;
}

std::span<const descent> minimum_search::descents_of(std::int64_t set) const {
  return std::span(descents_).subspan(first_descent_[set],
                                      first_descent_[set + 1] - first_descent_[set]);
}

void minimum_search::run(std::span<descent> descents, const scoring& scoring) {
  if (descents.empty()) return;
  double seconds = 0;
  for (const descent& search : descents) {
    const cell_set& set = store_.sets[search.set];
    const bool summarised = set.plain && setup_.family.from_moments;
    seconds += seconds_to_descend(search.space.free, summarised ? 0 : set.points, set.intervals);
  }
  const cell_table table = store_.table();
  const workload work{seconds,
                      static_cast<double>(table.points.size_bytes() + table.intervals.size_bytes() +
                                          2 * descents.size_bytes())};
  engine_.internals().choose(work).models->descend(scoring, table, descents);
}

void minimum_search::descend(std::span<descent> descents) {
  run(descents, setup_.scoring(setup_.search_alternative));
  for (const descent& found : descents) {
    if (found.set >= sets_) continue;  // A thinned copy only suggests where to look.
    const descent*& best = best_[found.set];
    if ((best == nullptr || better(found, *best)) && admissible(found)) best = &found;
  }
}

}  // namespace kullback
