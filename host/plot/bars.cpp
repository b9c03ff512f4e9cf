#include "host/plot/bars.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/plot/panel.hpp"
#include "host/plot/sample.hpp"

namespace kullback::plot {
namespace {

constexpr std::size_t most_bars = 300;

/// Bars whose edges have a constant ratio, or as nearly as whole numbers allow.
data_bars in_logarithms(const sample& data, bool discrete, bool whole, double total, double size) {
  double least = HUGE_VAL, most = 0;
  data.each([&](double value, double) {
    if (value > 0) least = std::min(least, value), most = std::max(most, value);
  });
  if (whole) least -= 0.5, most += 0.5;
  if (least == most) least /= 1.1, most *= 1.1;
  const int count = static_cast<int>(std::clamp(std::ceil(1.2 * std::sqrt(size)), 8.0, 50.0));
  const scale axis(least, most, true);
  std::vector<double> edges{least};
  for (int index = 1; index <= count; ++index) {
    const double edge = index == count ? most : axis.value_at(1.0 * index / count);
    if (const double next = whole ? std::floor(edge) + 0.5 : edge; next > edges.back())
      edges.push_back(next);
  }
  std::vector<double> sums(edges.size() - 1);
  double zeros = 0, hidden = 0;
  data.each([&](double value, double weight) {
    if (value > 0) {
      sums[std::upper_bound(edges.begin() + 1, edges.end() - 1, value) - edges.begin() - 1] +=
          weight;
    } else {
      (discrete && value == 0 ? zeros : hidden) += weight;
    }
  });
  data_bars made;
  made.logarithmic = true;
  if (zeros > 0) made.bars.push_back({-0.5, 0.5, zeros / total});
  for (std::size_t i = 0; i < sums.size(); ++i)
    made.bars.push_back({edges[i], edges[i + 1], sums[i] / total / (edges[i + 1] - edges[i])});
  if (discrete && edges.back() - edges.front() > static_cast<double>(sums.size()))
    remark(made.remarks, "A wide bar is the mean of its outcomes.");
  if (hidden > 0) remark(made.remarks, beyond_the_axis(hidden / total));
  return made;
}

/// `unseen` is the weight of further data, which has no place. There are only as many bars as suit
/// `most_values`.
data_bars from_sample(const sample& data, bool discrete, std::optional<bool> logarithmic,
                      double unseen = 0, double most_values = HUGE_VAL) {
  require(data.weights.empty() || data.weights.size() == data.values.size(),
          "values and counts differ in length");
  double total = 0, size = 0;
  // Whole numbers need bars of whole widths, or some bars would span one more than the rest.
  bool sound = true, whole = true, positive = false;
  data.each([&](double value, double weight) {
    sound &= std::isfinite(value) && weight > 0;
    whole = whole && value == std::floor(value) && std::abs(value) < 1e15;
    positive |= value > 0;
    total += weight;
    ++size;
  });
  require(sound, "the data must be finite");
  require(total > 0, "there is no data");
  total += unseen;
  size = std::min(size, most_values);
  if (positive && (logarithmic ? *logarithmic : data.spans_decades(discrete)))
    return in_logarithms(data, discrete, whole, total, size);

  // A few far outliers would otherwise squeeze all the rest into one bar.
  const std::vector<double> ends = data.quantiles({0.05, 0.95}, -HUGE_VAL);
  const range bulk{ends[0], ends[1]};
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
  if (hidden > 0) remark(made.remarks, beyond_the_axis(hidden / total));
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

/// The bins keep their edges, but on a logarithmic axis the first cannot start at 0.
data_bars from_bins(const bins& data, const family_info& family, std::optional<bool> logarithmic) {
  const bool discrete = family.discrete;
  data_bars made = from_edges({data.edges.begin(), data.edges.end()}, data.counts, discrete);
  const double least = discrete ? -0.5 : 0;
  made.logarithmic =
      made.bars.size() > 1 && made.bars[0].lower >= least && made.bars[0].upper > 0 &&
      logarithmic.value_or(
          spread_steps(empirical_of(data, family), discrete).view().spans_decades(discrete));
  if (bar& first = made.bars[0]; made.logarithmic && first.lower == 0) {
    first.lower = first.upper * (first.upper / made.bars[1].upper);
    remark(made.remarks, "The first bin starts at 0.");
  }
  if (made.logarithmic && std::isinf(data.edges.back())) {
    bar& last = made.bars.back();
    const double mean_ratio = std::pow(last.lower / made.bars[0].upper,
                                       1 / std::max(static_cast<double>(made.bars.size()) - 2, 1.));
    const double upper = last.lower * std::max(mean_ratio, 1.1);
    last = {last.lower, upper, last.height * (last.upper - last.lower) / (upper - last.lower)};
  }
  return made;
}

data_bars from_censored(const censored& data, const family_info& family,
                        std::optional<bool> logarithmic) {
  const empirical estimate = empirical_of(data, family);
  const spread_steps placed(estimate, family.discrete);
  require(!placed.values.empty(), "every observation is open-ended, so the data has no density");
  data_bars made = from_sample(placed.view(), family.discrete, logarithmic, placed.open_share,
                               static_cast<double>(estimate.steps.size()));
  made.name = estimate.name;
  if (placed.open_share > 0) {
    remark(made.remarks, fmt::format("{:.3g}% lies beyond the last limit, and has no bar.",
                                     100 * placed.open_share));
  }
  return made;
}

}  // namespace

data_bars make_bars(const data_set& data, const family_info& family,
                    std::optional<bool> logarithmic) {
  const bool discrete = family.discrete;
  if (const auto* raw = std::get_if<observations>(&data))
    return from_sample({raw->values, {}}, discrete, logarithmic);
  if (const auto* events = std::get_if<exposed>(&data))
    return from_sample({events->values, events->counts}, discrete, logarithmic);
  if (const auto* limits = std::get_if<censored>(&data))
    return from_censored(*limits, family, logarithmic);
  if (const auto* binned = std::get_if<bins>(&data)) return from_bins(*binned, family, logarithmic);
  if (const auto* curve = std::get_if<density>(&data)) {
    const binned_curve cut(*curve);
    return from_bins({cut.edges, cut.masses}, family, logarithmic);
  }

  const auto& table = std::get<counts>(data);
  data_bars made = from_sample({table.values, table.counts}, discrete, logarithmic);
  const double largest = *std::max_element(table.values.begin(), table.values.end());
  if (table.open_last) {
    remark(made.remarks, fmt::format("The outcome {} stands for itself and all above.", largest));
    if (discrete && made.bars.back().lower == largest - 0.5) made.open_outcome = largest;
  }
  return made;
}

}  // namespace kullback::plot
