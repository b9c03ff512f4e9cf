#include "kullback/binning.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "host/engine/fail.hpp"

namespace kullback {
namespace {

constexpr std::size_t most_values = 100, least_expected = 10;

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

/// The distinct values in rising order, or more than `most_values` of them.
std::vector<double> few_values(std::initializer_list<std::span<const observations>> sides) {
  std::vector<double> values;
  for (const auto side : sides) {
    for (const observations& sample : side) {
      for (const double value : sample.values) {
        const auto place = std::lower_bound(values.begin(), values.end(), value);
        if (place == values.end() || *place != value) values.insert(place, value);
        if (values.size() > most_values) return values;
      }
    }
  }
  return values;
}

std::size_t checked_size(std::span<const observations> samples) {
  std::size_t size = 0;
  for (const observations& sample : samples) {
    std::for_each(sample.values.begin(), sample.values.end(), check_finite);
    size += sample.values.size();
  }
  if (size == 0) fail("a sample has no observations");
  return size;
}

std::vector<double> pooled(std::span<const observations> samples) {
  std::vector<double> values;
  for (const observations& sample : samples)
    values.insert(values.end(), sample.values.begin(), sample.values.end());
  return values;
}

/// Puts the values of these rising ranks where sorting would.
void select(std::span<double> values, std::size_t offset, std::span<const std::size_t> ranks) {
  if (ranks.empty()) return;
  const std::size_t middle = ranks.size() / 2, at = ranks[middle] - offset;
  std::nth_element(values.begin(), values.begin() + static_cast<std::ptrdiff_t>(at), values.end());
  select(values.first(at), offset, ranks.first(middle));
  select(values.subspan(at + 1), offset + at + 1, ranks.subspan(middle + 1));
}

std::vector<double> quantile_edges(std::vector<double> values, std::size_t count) {
  const std::size_t last = values.size() - 1;
  std::vector<std::size_t> ranks{0};
  for (std::size_t cut = 1; cut < count; ++cut) {
    for (const std::size_t rank : {cut * last / count, cut * last / count + 1}) {
      if (rank > ranks.back() && rank <= last) ranks.push_back(rank);
    }
  }
  select(values, 0, ranks);
  std::vector<double> edges{-HUGE_VAL};
  for (std::size_t cut = 1; cut < count; ++cut) {
    const std::size_t rank = cut * last / count;
    const double part = static_cast<double>(cut * last % count) / static_cast<double>(count);
    edges.push_back(std::lerp(values[rank], values[std::min(rank + 1, last)], part));
  }
  // Nothing lies below an edge at the least value, so it moves up and gives those ties a bin.
  if (const double least = values[0]; count > 1 && edges[1] == least) {
    double next = HUGE_VAL;
    for (const double value : values) next = value > least ? std::min(next, value) : next;
    if (std::isinf(next)) return {-HUGE_VAL, least, std::nextafter(least, next), HUGE_VAL};
    for (double& edge : std::span(edges).subspan(1)) edge = std::max(edge, next);
  }
  edges.push_back(HUGE_VAL);
  return without_repeats(std::move(edges));
}

}  // namespace

std::vector<double> equal_edges(double least, double greatest, std::int64_t count) {
  if (count < 1) fail("the number of bins must be 1 or more, not {}", count);
  if (!(least < greatest) || std::isinf(greatest - least))
    fail("the range from {} to {} is {}", least, greatest, least < greatest ? "too wide" : "empty");
  std::vector<double> edges(count + 1);
  // As NumPy's linspace has them, so that a value on an edge falls in the same bin.
  const double width = (greatest - least) / static_cast<double>(count);
  for (std::int64_t i = 0; i < count; ++i)
    edges[i] = std::min(least + static_cast<double>(i) * width, greatest);
  edges.back() = greatest;
  return without_repeats(std::move(edges));
}

binning common_bins(std::span<const observations> samples, std::span<const observations> reference,
                    std::int64_t count) {
  if (count < 1) fail("the number of bins must be 1 or more, not {}", count);
  const std::size_t size = checked_size(samples), reference_size = checked_size(reference);
  // A sample that is its own reference does not repeat for that.
  const std::size_t seen = size + (samples.data() == reference.data() ? 0 : reference_size);
  std::vector<double> values = few_values({samples, reference});
  if (values.size() <= std::min(most_values, (seen + 1) / 2)) return {.values = std::move(values)};
  const std::size_t most =
      std::max<std::size_t>(2, std::min(size, reference_size) / least_expected);
  return {.edges = quantile_edges(pooled(reference), std::min<std::size_t>(count, most))};
}

binning bins_by_value(std::span<const observations> samples) {
  std::vector<double> values = pooled(samples);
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
