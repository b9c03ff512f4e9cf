#include "host/plot/bars.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/plot/panel.hpp"

namespace kullback::plot {
namespace {

constexpr std::size_t most_bars = 300, most_sorted = 10'000;

/// Values with their weights, in any order.
struct sample {
  std::span<const double> values;
  std::span<const double> weights;  ///< Without them, each value counts once.

  /// Calls `use(value, weight)` for every `step`th value, if it has weight.
  template <class Use>
  void each(const Use& use, std::size_t step = 1) const {
    for (std::size_t index = 0; index < values.size(); index += step) {
      const double weight = weights.empty() ? 1 : weights[index];
      if (weight != 0) use(values[index], weight);
    }
  }

  /// Where the middle nine tenths lie, judged from some of many observations.
  range bulk() const {
    std::vector<std::pair<double, double>> sorted;
    double total = 0, seen = 0;
    each([&](double value, double weight) { total += sorted.emplace_back(value, weight).second; },
         weights.empty() ? values.size() / most_sorted + 1 : 1);
    std::sort(sorted.begin(), sorted.end());
    range found{sorted.front().first, sorted.front().first};
    for (const auto& [value, weight] : sorted) {
      if (seen < 0.05 * total) found.lower = value;
      if (seen < 0.95 * total) found.upper = value;
      seen += weight;
    }
    return found;
  }
};

data_bars from_sample(const sample& data, bool discrete) {
  require(data.weights.empty() || data.weights.size() == data.values.size(),
          "values and counts differ in length");
  double total = 0, size = 0;
  // Whole numbers need bars of whole widths, or some bars would span one more than the rest.
  bool sound = true, whole = true;
  data.each([&](double value, double weight) {
    sound &= std::isfinite(value) && weight > 0;
    whole = whole && value == std::floor(value) && std::abs(value) < 1e15;
    total += weight;
    ++size;
  });
  require(sound, "the data must be finite");
  require(total > 0, "there is no data");

  // A few far outliers would otherwise squeeze all the rest into one bar.
  const range bulk = data.bulk();
  double reach = std::max(2 * (bulk.upper - bulk.lower), discrete ? 40.0 : 0.0);
  if (reach == 0) reach = HUGE_VAL;
  double first = bulk.lower, last = bulk.upper;
  data.each([&](double value, double) {
    if (value >= bulk.lower - reach) first = std::min(first, value);
    last = std::max(last, value);
  });
  last = std::min(last, std::max(bulk.upper, std::floor(bulk.upper + reach)));
  double count = std::clamp(std::ceil(1.5 * std::sqrt(size)), 5.0, 80.0);
  double width = last > first ? last / count - first / count : 1;
  const bool centred = discrete || whole;
  if (centred) {
    width = std::ceil((last - first + 1) / (discrete ? 80 : count));
    count = std::ceil((last - first + 1) / width);
    first -= 0.5;
  }

  data_bars made;
  for (int index = 0; index < count; ++index) {
    made.bars.push_back({first + index * width, first + (index + 1) * width, 0});
  }
  double hidden = 0;
  const double end = std::max(last, made.bars.back().upper - (centred ? 0.5 : 0));
  data.each([&](double value, double weight) {
    if (value < first || value > end) {
      hidden += weight;
    } else {
      made.bars[static_cast<std::size_t>(std::min(count - 1, (value - first) / width))].height +=
          weight;
    }
  });
  for (bar& bar : made.bars) bar.height = bar.height / total / width;
  if (discrete && width > 1) {
    remark(made.remarks, fmt::format("Each bar is the mean of {} outcomes.", width));
  }
  if (hidden > 0) {
    remark(made.remarks,
           fmt::format("{:.2g}% of the data lies beyond the axis.", 100 * hidden / total));
  }
  return made;
}

data_bars from_edges(std::vector<double> edges, std::span<const double> counts, bool discrete) {
  require(!counts.empty() && edges.size() == counts.size() + 1, "edges and counts do not match");
  const double total = std::accumulate(counts.begin(), counts.end(), 0.0);
  require(total > 0, "there is no data");
  data_bars made;
  if (discrete) {
    edges.back() = std::floor(edges.back()) + 1;  // The last bin includes its upper edge.
    for (double& edge : edges) edge = std::ceil(edge) - 0.5;
  }
  if (std::isinf(edges.front()) || std::isinf(edges.back())) {
    remark(made.remarks, "A bin without an end is drawn as wide as the mean of the others.");
    const auto finite = std::span(edges).subspan(std::isinf(edges.front()));
    const std::size_t count = finite.size() - std::isinf(edges.back());
    require(count > 0, "the bins have no finite edge");
    const double low = finite[0], high = finite[count - 1];
    const double width = high > low ? (high - low) / static_cast<double>(count - 1) : 1;
    if (std::isinf(edges.front())) edges.front() = low - width;
    if (std::isinf(edges.back())) edges.back() = high + width;
  }
  const std::size_t pooled = (counts.size() + most_bars - 1) / most_bars;
  for (std::size_t first = 0; first < counts.size(); first += pooled) {
    const auto run = counts.subspan(first, std::min(pooled, counts.size() - first));
    const double lower = edges[first], upper = edges[first + run.size()];
    const double share = std::accumulate(run.begin(), run.end(), 0.0) / total;
    made.bars.push_back({lower, upper, upper > lower ? share / (upper - lower) : 0});
  }
  return made;
}

data_bars from_curve(const density& curve) {
  require(curve.x.size() > 1 && curve.x.size() == curve.density.size(),
          "x and density do not match");
  std::vector<double> edges{curve.x.front()}, masses;
  for (std::size_t index = 0; index < curve.x.size(); ++index) {
    edges.push_back(
        std::midpoint(curve.x[index], curve.x[std::min(index + 1, curve.x.size() - 1)]));
    masses.push_back(curve.density[index] * (edges[index + 1] - edges[index]));
  }
  return from_edges(std::move(edges), masses, false);
}

}  // namespace

data_bars make_bars(const data_set& data, bool discrete) {
  if (const auto* raw = std::get_if<observations>(&data)) {
    return from_sample({raw->values, {}}, discrete);
  }
  if (const auto* binned = std::get_if<bins>(&data)) {
    return from_edges({binned->edges.begin(), binned->edges.end()}, binned->counts, discrete);
  }
  if (const auto* curve = std::get_if<density>(&data)) return from_curve(*curve);

  require(std::holds_alternative<counts>(data), "censored or exposed data has no histogram");
  const auto& table = std::get<counts>(data);
  data_bars made = from_sample({table.values, table.counts}, discrete);
  const double largest = *std::max_element(table.values.begin(), table.values.end());
  if (table.open_last) {
    remark(made.remarks, fmt::format("The outcome {} stands for itself and all above.", largest));
    if (discrete && made.bars.back().lower == largest - 0.5) made.open_outcome = largest;
  }
  return made;
}

}  // namespace kullback::plot
