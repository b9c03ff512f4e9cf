#include "host/engine/models/cell_builder.hpp"

#include <algorithm>
#include <cmath>

#include "host/engine/fail.hpp"
#include "host/engine/models/binning.hpp"
#include "host/engine/models/entropy_estimate.hpp"
#include "host/engine/models/moments.hpp"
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

struct sample_size {
  double total = 0;
  bool whole = true;
};

sample_size size_of(std::span<const double> counts) {
  long double total = 0;
  bool whole = true;
  for (const double count : counts) {
    total += count;
    whole &= count >= 0x1p53 || count == static_cast<double>(static_cast<std::int64_t>(count));
  }
  return {static_cast<double>(total), whole};
}

void append_observations(std::vector<point>& points, const tabulation& sample, double total,
                         double log_weight, family::origin from, bool logs) {
  if (points.empty()) points.reserve(sample.values.size() + 1024);
  for (std::size_t i = 0; i < sample.values.size(); ++i) {
    cpu::allow_cancelling(i);
    point& seen = points.emplace_back();
    seen.at.x = sample.values[i];
    if (logs) seen.at.log_x = math::log_quotient(seen.at.x, from.x);
    seen.weight = sample.counts[i] / total;
    seen.log_weight = log_weight;
  }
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

void append_cells(cell_store& store, const data_set& data, const tabulation& outcomes,
                  const model_setup& setup, std::int64_t source) {
  const bool tabulated = !outcomes.values.empty();
  const bool continuous_sample = tabulated && !setup.family.discrete();
  if (continuous_sample && outcomes.values.size() == 1) {
    fail("all observations are equal, to {}: constant data has no density and no finite optimum",
         outcomes.values[0]);
  }
  if (continuous_sample && std::isinf(outcomes.values.back() - outcomes.values.front()))
    fail("the range of the observations overflows: rescale them");
  const auto* binned = std::get_if<bins>(&data);
  const sample_size size = tabulated           ? size_of(outcomes.counts)
                           : binned != nullptr ? size_of(binned->counts)
                                               : sample_size{1, false};

  cell_set set;
  set.first_point = std::ssize(store.points);
  set.first_interval = std::ssize(store.intervals);
  set_facts facts{source, size.whole ? size.total : math::not_a_number,
                  std::ssize(outcomes.values)};
  const bool partition = setup.rule == cell_rule::partition;
  if (continuous_sample && setup.rule == cell_rule::likelihood) {
    const bool logs = setup.family.support == family::support_kind::positive;
    if (logs) set.moments.origin = origin_at(outcomes.values[outcomes.values.size() / 2]);
    set.estimated = true;
    set.entropy = estimate_entropy(outcomes, size.total, size.whole);
    append_observations(store.points, outcomes, size.total, -set.entropy, set.moments.origin, logs);
    facts.note = estimate_note;
  } else {
    std::vector<bin> cells;
    if (continuous_sample) {
      std::vector<point> sample;
      append_observations(sample, outcomes, 1, 0, {}, false);
      const double n = size.whole ? size.total : static_cast<double>(sample.size());
      cells = equal_bins(sample, setup.options.bins.value_or(default_bins(n)));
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
  if (set.plain) set.moments = moments_of(store.points_of(set), set.moments.origin);
  store.sets.push_back(set);
  store.facts.push_back(facts);
}

}  // namespace kullback
