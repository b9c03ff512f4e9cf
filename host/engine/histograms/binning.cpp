#include "kullback/binning.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "host/engine/fail.hpp"
#include "host/engine/histograms/samples.hpp"
#include "support/large_array.hpp"

namespace kullback {
namespace {

constexpr std::int64_t most_values = 100, least_expected = 10;

std::vector<double> without_repeats(std::vector<double> rising) {
  rising.erase(std::unique(rising.begin(), rising.end()), rising.end());
  return rising;
}

/// The distinct values in rising order, or more than `most_values` of them.
std::vector<double> few_values(std::initializer_list<std::span<const sample>> sides) {
  std::vector<double> values;
  const auto add = [&](sample::block block) {
    // After the first blocks nearly every value is known, which its rank shows without a search.
    const std::vector<double> known = values;
    std::int32_t ranks[sample::block_size];
    cpu::passes().rank(block, known, ranks);
    for (std::size_t at = 0; at < block.size(); ++at) {
      const double value = block[at] + 0.0;  // The sum turns -0 into 0.
      if ((ranks[at] > 0 && known[ranks[at] - 1] == value) || std::isnan(value)) continue;
      if (std::ssize(values) > most_values) return false;
      const auto place = std::lower_bound(values.begin(), values.end(), value);
      if (place == values.end() || *place != value) values.insert(place, value);
    }
    return true;
  };
  for (const auto side : sides) {
    for (const sample& part : side) part.each_block(add);
  }
  return values;
}

std::vector<sample> checked_samples(std::span<const observations> samples) {
  std::vector<sample> checked;
  for (const observations& each : samples) {
    const std::span<const double> values = each.values;
    std::for_each(values.begin(), values.end(), check_finite);
    if (!values.empty())
      checked.push_back({vector_view<const double>{values.data(), std::ssize(values)}});
  }
  if (checked.empty()) fail("a sample has no observations");
  return checked;
}

/// found[i] is the value that sorting would put at ranks[i] - offset. The ranks do not fall.
/// This spoils `values` and as much of `spare`.
void select(std::span<double> values, double* spare, std::size_t offset,
            std::span<const std::size_t> ranks, double* found) {
  if (ranks.empty()) return;
  constexpr std::size_t sampled = 63;
  std::size_t below = 0;
  if (values.size() > 16 * sampled) {
    double drawn[sampled];
    for (std::size_t at = 0; at < sampled; ++at) drawn[at] = values[at * values.size() / sampled];
    std::nth_element(drawn, drawn + sampled / 2, drawn + sampled);
    below = cpu::passes().split(values, drawn[sampled / 2], spare);
  }
  // A sort copes with ties at the pivot, and with any order that would defeat the sampling.
  if (std::min(below, values.size() - below) <= values.size() / 16) {
    cpu::passes().sort(values);
    for (const std::size_t rank : ranks) *found++ = values[rank - offset];
    return;
  }
  const auto low = static_cast<std::size_t>(
      std::lower_bound(ranks.begin(), ranks.end(), offset + below) - ranks.begin());
  select({spare, below}, values.data(), offset, ranks.first(low), found);
  select({spare + below, values.size() - below}, values.data() + below, offset + below,
         ranks.subspan(low), found + low);
}

double least_above(std::span<const sample> parts, double bound) {
  double least = HUGE_VAL;
  for (const sample& part : parts) {
    part.each_finite_block([&](sample::block values, cpu::extent) {
      for (const double value : values) least = std::min(least, value > bound ? value : HUGE_VAL);
    });
  }
  return least;
}

std::vector<double> quantile_edges(std::span<const sample> parts, const survey& facts,
                                   std::size_t count) {
  const auto size = static_cast<std::size_t>(facts.count), last = size - 1;
  const large_array<double> memory(2 * facts.count);
  for (double* next = memory.data(); const sample& part : parts) {
    part.each_finite_block([&](sample::block values, cpu::extent) {
      if (next + values.size() > memory.data() + size) fail("a sample changed while it was read");
      next = std::copy(values.begin(), values.end(), next);
    });
  }
  std::vector<std::size_t> ranks;
  for (std::size_t cut = 1; cut < count; ++cut)
    ranks.insert(ranks.end(), {cut * last / count, std::min(cut * last / count + 1, last)});
  std::vector<double> found(ranks.size()), edges{-HUGE_VAL};
  select({memory.data(), size}, memory.data() + size, 0, ranks, found.data());
  for (std::size_t cut = 1; cut < count; ++cut) {
    const double part = static_cast<double>(cut * last % count) / static_cast<double>(count);
    edges.push_back(std::lerp(found[2 * cut - 2], found[2 * cut - 1], part));
  }
  // Nothing lies below an edge at the least value, so it moves up and gives those ties a bin.
  if (const double least = facts.extent.lower; count > 1 && edges[1] == least) {
    const double next = least_above(parts, least);
    if (std::isinf(next)) return {-HUGE_VAL, least, std::nextafter(least, next), HUGE_VAL};
    for (double& edge : std::span(edges).subspan(1)) edge = std::max(edge, next);
  }
  edges.push_back(HUGE_VAL);
  return without_repeats(std::move(edges));
}

const std::vector<double>& points_of(const binning& bins) {
  return bins.edges.empty() ? bins.values : bins.edges;
}

}  // namespace

void check_finite(double value) {
  if (std::isfinite(value)) return;
  throw invalid_input(
      fault{.cause = std::isnan(value) ? cause::not_a_number : cause::infinite_value,
            .value = value,
            .problem = fmt::format("an observation is {}, not a finite number", value)});
}

void check_rising(const binning& bins) {
  const std::vector<double>& points = points_of(bins);
  if (bins.size() < 1 ||
      std::adjacent_find(points.begin(), points.end(), std::not_fn(std::less())) != points.end())
    fail("bins need values, or at least two edges, that rise");
}

void refuse_outside(const binning& bins, double value) {
  throw invalid_input(
      fault{.cause = cause::outside_bins,
            .value = value,
            .problem = fmt::format("the observation {} lies outside the bins, from {} to {}", value,
                                   points_of(bins).front(), points_of(bins).back())});
}

binning choose_bins(std::span<const sample> samples, std::span<const sample> reference,
                    std::int64_t count) {
  if (count < 1) fail("the number of bins must be 1 or more, not {}", count);
  const survey own(samples), other(reference);
  // A sample that is its own reference does not repeat for that.
  const std::int64_t seen = own.count + (samples.data() == reference.data() ? 0 : other.count);
  std::vector<double> values = few_values({samples, reference});
  if (seen == 0 || std::ssize(values) <= std::min(most_values, (seen + 1) / 2))
    return {.values = std::move(values)};
  // A side with nothing but gaps takes the bins of the other.
  const std::int64_t fewer =
      own.count == 0 || other.count == 0 ? seen : std::min(own.count, other.count);
  count = std::min(count, std::max<std::int64_t>(2, fewer / least_expected));
  return {.edges = other.count > 0 ? quantile_edges(reference, other, count)
                                   : quantile_edges(samples, own, count)};
}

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
  const std::vector<sample> own = checked_samples(samples);
  if (samples.data() == reference.data()) return choose_bins(own, own, count);
  return choose_bins(own, checked_samples(reference), count);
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
  const std::vector<double>& points = points_of(bins);
  check_rising(bins);
  if (std::ssize(counts) != bins.size())
    fail("there are {} bins, but room for {} counts", bins.size(), counts.size());
  for (const double value : sample.values) {
    check_finite(value);
    const std::int64_t bin =
        std::upper_bound(points.begin(), points.begin() + bins.size(), value) - points.begin() - 1;
    if (bin < 0 || value > points[by_value ? bin : bin + 1]) refuse_outside(bins, value);
    ++counts[bin];
  }
}

}  // namespace kullback
