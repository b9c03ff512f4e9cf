#include "host/plot/sample.hpp"

#include <algorithm>
#include <cmath>

namespace kullback::plot {

std::vector<double> sample::quantiles(std::initializer_list<double> shares, double floor) const {
  constexpr std::size_t most_sorted = 10'000;
  std::vector<std::pair<double, double>> sorted;
  double total = 0;
  each(
      [&](double value, double weight) {
        if (value > floor) total += sorted.emplace_back(value, weight).second;
      },
      weights.empty() ? values.size() / most_sorted + 1 : 1);
  std::sort(sorted.begin(), sorted.end());
  std::vector<double> found;
  std::size_t index = 0;
  double seen = 0;
  for (const double share : shares) {
    while (index + 1 < sorted.size() && seen + sorted[index].second < share * total)
      seen += sorted[index++].second;
    if (!sorted.empty()) found.push_back(sorted[index].first);
  }
  return found;
}

bool sample::spans_decades(bool discrete) const {
  const std::vector<double> positive = quantiles({0, 0.5, 0.95}, 0);
  if (positive.empty() || positive[2] < 3 * positive[1]) return false;
  double least = 0, most = 0;
  each([&](double value, double) { least = std::min(least, value), most = std::max(most, value); });
  if (least < 0 || (discrete && most < 100)) return false;
  return most >= 50 * positive[1] || (positive[2] >= 8 * positive[1] && most >= 100 * positive[0]);
}

spread_steps::spread_steps(const empirical& data, bool discrete) {
  const int parts = static_cast<int>(std::clamp<std::size_t>(20'000 / data.steps.size(), 1, 400));
  for (const step& each : data.steps) {
    if (std::isinf(each.lower) || std::isinf(each.upper)) {
      open_share += each.share;
      continue;
    }
    const double width = each.upper - each.lower + (discrete ? 1 : 0);
    const int own = each.is_exact() ? 1 : discrete && width < parts ? int(width) : parts;
    for (int part = 0; part < own; ++part) {
      const double value = each.lower + (part + 0.5) / own * width;
      values.push_back(discrete ? std::floor(value) : value);
      weights.push_back(each.share / own);
    }
  }
}

}  // namespace kullback::plot
