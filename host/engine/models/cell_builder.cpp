#include "host/engine/models/cell_builder.hpp"

#include <algorithm>
#include <cmath>

#include "host/engine/fail.hpp"
#include "host/engine/models/binning.hpp"
#include "host/engine/models/moments.hpp"
#include "kernels/cpu/sample_passes.hpp"
#include "kernels/cpu/threads.hpp"

namespace kullback {
namespace {

using measure::cell_rule;

constexpr std::string_view estimate_note =
    "the divergence rests on an estimate of the data's entropy, and can be slightly negative";
constexpr std::string_view partition_note =
    "empty inner cells joined their nearest occupied cell, and each outer tail became a cell of "
    "half the smallest count (at most 1/2)";
constexpr std::string_view binned_note = "the observations were put in equal bins over their range";
constexpr std::string_view binned_partition_note =
    "the observations were put in equal bins over their range; empty inner bins joined their "
    "nearest occupied bin, and each outer tail became a cell of half the smallest count (at most "
    "1/2)";

/// Continuous observations as points, with their moments.
void append_observations(cell_store& store, cell_set& set, data_source& source,
                         const cell_plan& plan) {
  const tabulation& sample = source.outcomes;
  const auto size = std::ssize(sample.values);
  const bool logs = plan.setup.family.support == family::support_kind::positive;
  const family::origin from = logs ? origin_at(sample.values[size / 2]) : family::origin{};
  set.estimated = true;
  set.entropy = source.entropy();

  const std::int64_t kept = plan.moments_suffice ? 2 : size;
  if (store.points.empty()) store.points.reserve(kept + room_for_thinning);
  store.points.resize(set.first_point + kept);
  const std::span<point> points = std::span(store.points).last(kept);
  const auto make = [&](std::int64_t first, std::span<point> room) {
    if (kept == size) room = points.subspan(first, room.size());
    cpu::passes().make_points(&sample.values[first], &sample.counts[first], source.total,
                              logs ? from.x : 0, -set.entropy, room);
    return room;
  };
  set.moments = moments_of(size, make, from, plan.threads);
  make(0, points.first(1));
  make(size - 1, points.last(1));
}

/// Cuts cells down to what the model covers. One that lies wholly outside has no mass.
void clip(std::vector<bin>& cells, const model_setup& setup) {
  const auto [lower, upper] = setup.covered;
  for (bin& cell : cells) {
    if (cell.upper > lower && cell.lower < upper) {
      cell = {std::max(cell.lower, lower), std::min(cell.upper, upper), cell.count};
    } else if (cell.count > 0 && (setup.within_support || setup.options.truncate)) {
      fail("the cell from {} to {} holds data, which is impossible: it lies outside {} {}",
           cell.lower, cell.upper, setup.options.truncate ? "the truncation of" : "the support of",
           setup.family.name);
    }
  }
}

/// Makes the cells cover all that the model does. Returns the count of the upper tail, or 0.
double complete_partition(std::vector<bin>& cells, range covered) {
  close_gaps(cells);
  double tail = 0.5;
  for (const bin& cell : cells) tail = std::max(std::min(tail, cell.count / 2), 0x1p-1074);
  if (cells.front().lower > covered.lower)
    cells.insert(cells.begin(), {covered.lower, cells.front().lower, tail});
  if (cells.back().upper >= covered.upper) return 0;
  cells.push_back({std::max(cells.back().upper, covered.lower), covered.upper, tail});
  return tail;
}

family::origin origin_within(std::span<const bin> cells, double total) {
  double below = 0;
  const auto middle = std::find_if(cells.begin(), cells.end() - 1, [&](const bin& cell) {
    return (below += cell.count) >= total / 2;
  });
  return origin_at(middle->lower > 0 ? middle->lower : middle->upper);
}

void append_bins(cell_store& store, cell_set& set, std::vector<bin>& cells,
                 const model_setup& setup) {
  const double tail =
      setup.rule == cell_rule::partition ? complete_partition(cells, setup.covered) : 0;
  long double sum = 0;
  for (const bin& cell : cells) sum += cell.count;
  const auto total = static_cast<double>(sum);
  if (tail > 0) {
    set.tail_start = cells.back().lower;
    set.log_without_tail = std::log1p(-tail / total);
  }

  const bool discrete = setup.family.discrete();
  const family::origin from = set.moments.origin =
      discrete ? family::origin{} : origin_within(cells, total);
  if (discrete && store.points.empty()) store.points.reserve(cells.size());
  for (const bin& cell : cells) {
    cpu::allow_cancelling(&cell - cells.data());
    if (cell.count == 0) continue;
    const double share = cell.count / total;
    const double log_weight =
        std::isnormal(share) ? std::log(share) : std::log(cell.count) - std::log(total);
    const double weight = std::max(share, std::numeric_limits<double>::min());
    set.entropy -= weight * log_weight;
    if (discrete && cell.upper == cell.lower + 1 && cell.lower >= 0) {
      store.points.push_back({{cell.lower, std::log(cell.lower)}, weight, log_weight});
    } else {
      store.intervals.push_back(
          {from.place(cell.lower), from.place(cell.upper), weight, log_weight});
    }
  }
}

}  // namespace

void append_cells(cell_store& store, data_source& source, std::int64_t place,
                  const cell_plan& plan) {
  const model_setup& setup = plan.setup;
  const data_set& data = source.data;
  const tabulation& outcomes = source.outcomes;
  const bool tabulated = !outcomes.values.empty();
  const bool continuous_sample = tabulated && !setup.family.discrete();
  if (continuous_sample && outcomes.values.size() == 1) {
    fail("all observations are equal, to {}: constant data has no density and no finite optimum",
         outcomes.values[0]);
  }
  if (continuous_sample && std::isinf(outcomes.values.back() - outcomes.values.front()))
    fail("the range of the observations overflows: rescale them");

  cell_set set;
  set.first_point = std::ssize(store.points);
  set.first_interval = std::ssize(store.intervals);
  set_facts facts{place, source.whole_counts ? source.total : math::not_a_number,
                  std::ssize(outcomes.values)};
  const bool partition = setup.rule == cell_rule::partition;
  if (continuous_sample && setup.rule == cell_rule::likelihood) {
    append_observations(store, set, source, plan);
    facts.note = estimate_note;
  } else {
    std::vector<bin> cells;
    if (continuous_sample) {
      const double n =
          source.whole_counts ? source.total : static_cast<double>(outcomes.values.size());
      cells = equal_bins(outcomes, setup.options.bins.value_or(default_bins(n)));
    } else {
      cells = tabulated ? bins_of(outcomes, open_outcome(data))
                        : bins_of(data, setup.family.discrete());
    }
    clip(cells, setup);
    facts.occupied =
        std::count_if(cells.begin(), cells.end(), [](const bin& cell) { return cell.count > 0; });
    append_bins(store, set, cells, setup);
    if (partition) facts.note = continuous_sample ? binned_partition_note : partition_note;
    if (continuous_sample && !partition) facts.note = binned_note;
  }

  set.points = std::ssize(store.points) - set.first_point;
  set.intervals = std::ssize(store.intervals) - set.first_interval;
  set.truncated = setup.options.truncate.has_value();
  if (set.truncated) {
    set.truncation_lower = set.moments.origin.place(setup.covered.lower);
    set.truncation_upper = set.moments.origin.place(setup.covered.upper);
  }
  set.plain = setup.rule == cell_rule::likelihood && set.intervals == 0 && !set.truncated;
  if (set.plain && !set.estimated)
    set.moments = moments_of(store.points_of(set), set.moments.origin);
  store.sets.push_back(set);
  store.facts.push_back(facts);
}

}  // namespace kullback
