#include "kullback/binning.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "host/engine/fail.hpp"
#include "kernels/models/cells/binning.hpp"

namespace kullback {
namespace {

constexpr double most_unit_bins = 100;

void check_finite(double value) {
  if (std::isfinite(value)) return;
  throw invalid_input(
      fault{.cause = std::isnan(value) ? cause::not_a_number : cause::infinite_value,
            .value = value,
            .problem = fmt::format("an observation is {}, not a finite number", value)});
}

std::vector<double> without_repeats(std::vector<double> rising) {
  rising.erase(std::unique(rising.begin(), rising.end()), rising.end());
  return rising;
}

}  // namespace

std::vector<double> equal_edges(double least, double greatest, std::int64_t count) {
  if (count < 1) fail("the number of bins must be 1 or more, not {}", count);
  if (!(least < greatest) || std::isinf(greatest - least))
    fail("the range from {} to {} is {}", least, greatest, least < greatest ? "too wide" : "empty");
  std::vector<double> edges(count + 1);
  for (std::int64_t i = 0; i <= count; ++i) edges[i] = equal_edge({least, greatest}, count, i);
  return without_repeats(std::move(edges));
}

binning common_bins(std::span<const observations> samples, std::optional<std::int64_t> count) {
  double least = HUGE_VAL, greatest = -HUGE_VAL, smallest = HUGE_VAL;
  bool whole = true;
  for (const observations& sample : samples) {
    smallest = std::min(smallest, static_cast<double>(sample.values.size()));
    for (const double value : sample.values) {
      check_finite(value);
      least = std::min(least, value);
      greatest = std::max(greatest, value);
      whole &= value == std::floor(value);
    }
  }
  if (samples.empty() || smallest == 0) fail("a sample has no observations");
  if (least == greatest || (whole && !count && greatest - least < most_unit_bins)) {
    std::vector<double> values;
    for (int step = 0; step <= greatest - least; ++step) values.push_back(least + step);
    return {.values = without_repeats(std::move(values))};
  }
  const std::int64_t usual = std::max(2L, std::lround(std::ceil(std::sqrt(smallest))));
  return {.edges = equal_edges(least, greatest, count.value_or(usual))};
}

binning bins_by_value(std::span<const observations> samples) {
  std::vector<double> values;
  for (const observations& sample : samples)
    values.insert(values.end(), sample.values.begin(), sample.values.end());
  std::for_each(values.begin(), values.end(), check_finite);
  std::sort(values.begin(), values.end());
  return {.values = without_repeats(std::move(values))};
}

void count_into(const binning& bins, observations sample, std::span<double> counts) {
  const bool by_value = bins.edges.empty();
  const std::vector<double>& points = by_value ? bins.values : bins.edges;
  if (bins.size() < 1 ||
      std::adjacent_find(points.begin(), points.end(), std::not_fn(std::less())) != points.end())
    fail("bins need values, or at least two edges, that rise");
  if (std::ssize(counts) != bins.size())
    fail("there are {} bins, but room for {} counts", bins.size(), counts.size());
  for (const double value : sample.values) {
    check_finite(value);
    const std::int64_t bin =
        std::upper_bound(points.begin(), points.begin() + bins.size(), value) - points.begin() - 1;
    if (bin < 0 || value > points[by_value ? bin : bin + 1]) {
      throw invalid_input(
          fault{.cause = cause::outside_bins,
                .value = value,
                .problem = fmt::format("the observation {} lies outside the bins, from {} to {}",
                                       value, points.front(), points.back())});
    }
    ++counts[bin];
  }
}

}  // namespace kullback
