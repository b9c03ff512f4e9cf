#include "host/plot/empirical.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/plot/panel.hpp"
#include "host/plot/turnbull.hpp"

namespace kullback::plot {
namespace {

std::vector<step> steps_at(std::span<const double> values, std::span<const double> counts) {
  require(counts.empty() || counts.size() == values.size(), "values and counts differ in length");
  require(std::ranges::all_of(values, [](double value) { return std::isfinite(value); }),
          "the data must be finite");
  std::vector<step> steps;
  const auto add = [&](double value, double count) {
    if (count == 0) return;
    if (steps.empty() || steps.back().lower != value) steps.push_back({value, value, 0});
    steps.back().share += count;
  };
  if (counts.empty()) {
    std::vector<double> sorted(values.begin(), values.end());
    std::ranges::sort(sorted);
    for (const double value : sorted) add(value, 1);
  } else {
    std::vector<std::pair<double, double>> sorted(values.size());
    for (std::size_t i = 0; i < values.size(); ++i) sorted[i] = {values[i], counts[i]};
    std::ranges::sort(sorted, {}, &std::pair<double, double>::first);
    for (const auto& [value, count] : sorted) add(value, count);
  }
  return steps;
}

std::vector<step> steps_between(std::span<const double> edges, std::span<const double> counts,
                                bool discrete) {
  require(!counts.empty() && edges.size() == counts.size() + 1, "edges and counts do not match");
  std::vector<step> steps;
  for (std::size_t i = 0; i < counts.size(); ++i) {
    if (counts[i] == 0) continue;
    // Only the last bin includes its upper edge.
    const double last_outcome =
        i + 1 == counts.size() ? std::floor(edges[i + 1]) : std::ceil(edges[i + 1]) - 1;
    steps.push_back(discrete ? step{std::ceil(edges[i]), last_outcome, counts[i]}
                             : step{edges[i], edges[i + 1], counts[i]});
  }
  return steps;
}

}  // namespace

binned_curve::binned_curve(const density& curve) {
  require(curve.x.size() > 1 && curve.x.size() == curve.density.size(),
          "x and density do not match");
  edges.push_back(curve.x.front());
  for (std::size_t index = 0; index < curve.x.size(); ++index) {
    edges.push_back(
        std::midpoint(curve.x[index], curve.x[std::min(index + 1, curve.x.size() - 1)]));
    masses.push_back(curve.density[index] * (edges[index + 1] - edges[index]));
  }
}

empirical empirical_of(const data_set& data, const family_info& family) {
  empirical made;
  if (const auto* raw = std::get_if<observations>(&data)) {
    made.steps = steps_at(raw->values, {});
  } else if (const auto* table = std::get_if<counts>(&data)) {
    made.steps = steps_at(table->values, table->counts);
    if (table->open_last && !made.steps.empty() &&
        made.steps.back().lower == std::ranges::max(table->values))
      made.steps.back().upper = HUGE_VAL;
  } else if (const auto* events = std::get_if<exposed>(&data)) {
    made.steps = steps_at(events->values, events->counts);
  } else if (const auto* binned = std::get_if<bins>(&data)) {
    made.steps = steps_between(binned->edges, binned->counts, family.discrete);
  } else if (const auto* curve = std::get_if<density>(&data)) {
    const binned_curve cut(*curve);
    made.steps = steps_between(cut.edges, cut.masses, false);
  } else {
    made = turnbull(std::get<censored>(data), family);
  }
  double total = 0;
  for (const step& each : made.steps) total += each.share;
  require(total > 0 && std::isfinite(total), "there is no data");
  for (step& each : made.steps) each.share /= total;
  return made;
}

}  // namespace kullback::plot
