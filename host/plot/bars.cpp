#include "host/plot/bars.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/plot/panel.hpp"

namespace kullback::plot {
namespace {

constexpr std::size_t most_bars = 300;

/// Values with their weights, in rising order.
class sample {
 public:
  /// Without `weights`, each value counts once.
  sample(std::span<const double> values, std::span<const double> weights) {
    require(weights.empty() || weights.size() == values.size(),
            "values and counts differ in length");
    for (std::size_t index = 0; index < values.size(); ++index) {
      const double weight = weights.empty() ? 1 : weights[index];
      require(std::isfinite(values[index]) && weight >= 0, "the data must be finite");
      if (weight > 0) entries.emplace_back(values[index], weight);
      total += weight;
    }
    require(total > 0, "there is no data");
    std::sort(entries.begin(), entries.end());
  }

  double quantile(double share) const {
    double seen = 0;
    for (const auto& [value, weight] : entries) {
      if ((seen += weight) >= share * total) return value;
    }
    return entries.back().first;
  }

  std::vector<std::pair<double, double>> entries;
  double total = 0;
};

data_bars from_sample(const sample& data, bool discrete) {
  // A few far outliers would otherwise squeeze all the rest into one bar.
  const double low = data.quantile(0.05), high = data.quantile(0.95);
  const double reach = std::max(2 * (high - low), discrete ? 40.0 : 0.0);
  double first = data.entries.front().first, last = data.entries.back().first;
  if (reach > 0) {
    first = std::lower_bound(data.entries.begin(), data.entries.end(), std::pair(low - reach, 0.0))
                ->first;
    last = std::min(last, std::max(high, std::floor(high + reach)));
  }
  double count = std::clamp(std::ceil(1.5 * std::sqrt(data.entries.size())), 5.0, 80.0);
  double width = last > first ? last / count - first / count : 1;
  // Whole numbers need bars of whole widths, or some bars would span one more than the rest.
  const bool whole = std::all_of(data.entries.begin(), data.entries.end(), [](const auto& entry) {
    return entry.first == std::floor(entry.first) && std::abs(entry.first) < 1e15;
  });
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
  for (const auto& [value, weight] : data.entries) {
    if (value < first || value > std::max(last, made.bars.back().upper - (centred ? 0.5 : 0))) {
      hidden += weight;
      continue;
    }
    const auto index = static_cast<std::size_t>(std::min(count - 1, (value - first) / width));
    made.bars[index].height += weight / data.total / width;
  }
  if (discrete && width > 1) {
    remark(made.remarks, fmt::format("Each bar is the mean of {} outcomes.", width));
  }
  if (hidden > 0) {
    remark(made.remarks,
           fmt::format("{:.2g}% of the data lies beyond the axis.", 100 * hidden / data.total));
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
