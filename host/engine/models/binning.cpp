#include "host/engine/models/binning.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "host/engine/fail.hpp"

namespace kullback {

tabulation tabulate_counts(const counts& table) {
  large_vector<std::size_t> seen(table.values.size());
  std::size_t size = 0;
  for (std::size_t i = 0; i < seen.size(); ++i) {
    seen[size] = i;
    size += table.counts[i] > 0 ? 1 : 0;
  }
  seen.resize(size);
  const auto before = [&](std::size_t a, std::size_t b) {
    return table.values[a] < table.values[b];
  };
  if (!std::is_sorted(seen.begin(), seen.end(), before))
    std::stable_sort(seen.begin(), seen.end(), before);

  tabulation result{large_vector<double>(size), large_vector<double>(size)};
  size = 0;
  for (const std::size_t i : seen) {
    if (size == 0 || result.values[size - 1] != table.values[i]) {
      result.values[size] = table.values[i];
      result.counts[size++] = 0;
    }
    result.counts[size - 1] += table.counts[i];
  }
  result.values.resize(size);
  result.counts.resize(size);
  return result;
}

std::vector<bin> bins_of(const data_set& data, bool discrete) {
  std::vector<bin> cells;
  if (const auto* curve = std::get_if<density>(&data)) {
    const std::span<const double> x = curve->x;
    for (std::size_t i = 0; i < x.size(); ++i) {
      const double lower = i == 0 ? x[i] : std::midpoint(x[i - 1], x[i]);
      const double upper = i + 1 == x.size() ? x[i] : std::midpoint(x[i], x[i + 1]);
      cells.push_back({lower, upper, curve->density[i] * (upper - lower)});
    }
    const double total =
        std::accumulate(cells.begin(), cells.end(), 0.,
                        [](double sum, const bin& cell) { return sum + cell.count; });
    if (!std::isnormal(total)) fail("the area under the density is {}: rescale it", total);
    for (bin& cell : cells) cell.count /= total;
    return cells;
  }

  const auto& [edges, weights] = std::get<bins>(data);
  for (std::size_t i = 0; i < weights.size(); ++i) {
    bin& cell = cells.emplace_back(bin{edges[i], edges[i + 1], weights[i]});
    if (!discrete) continue;
    cell.lower = std::ceil(cell.lower);
    cell.upper = i + 1 == weights.size() ? std::floor(cell.upper) + 1 : std::ceil(cell.upper);
    if (cell.count > 0 && cell.lower >= cell.upper)
      fail("bin {}, from {} to {}, has a count but holds no whole number", i, edges[i],
           edges[i + 1]);
    if (std::isfinite(cell.upper) && cell.upper >= 0x1p53)
      fail("edge {} is {}, which is too large to count exactly; an open bin ends at inf", i + 1,
           edges[i + 1]);
  }
  return cells;
}

double open_outcome(const data_set& data) {
  const auto* table = std::get_if<counts>(&data);
  return table != nullptr && table->open_last
             ? *std::max_element(table->values.begin(), table->values.end())
             : math::infinity;
}

std::vector<bin> bins_of(const tabulation& outcomes, double open_from) {
  std::vector<bin> cells;
  cells.reserve(outcomes.values.size() + 2);
  for (std::size_t i = 0; i < outcomes.values.size(); ++i) {
    const double k = outcomes.values[i];
    cells.push_back({k, k == open_from ? math::infinity : k + 1, outcomes.counts[i]});
  }
  return cells;
}

std::int64_t default_bins(double sample_size) {
  return static_cast<std::int64_t>(std::min(std::ceil(std::sqrt(sample_size)), double{most_bins}));
}

std::vector<bin> equal_bins(const tabulation& sample, std::int64_t count) {
  const std::span<const double> x = sample.values;
  const double least = x.front(), greatest = x.back();
  const double width = (greatest - least) / static_cast<double>(count);
  std::vector<bin> cells;
  cells.reserve(count + 2);
  std::ptrdiff_t next = 0;
  for (std::int64_t i = 1; i <= count; ++i) {
    const double lower = cells.empty() ? least : cells.back().upper;
    const double upper = i == count ? greatest : least + static_cast<double>(i) * width;
    // Data that is tight against its offset has fewer doubles in its range than bins.
    if (upper <= lower || (i < count && upper >= greatest)) continue;
    const std::ptrdiff_t end =
        i == count ? std::ssize(x) : std::lower_bound(x.begin() + next, x.end(), upper) - x.begin();
    const double* counts = sample.counts.data();
    cells.push_back({lower, upper, std::reduce(counts + std::exchange(next, end), counts + end)});
  }
  return cells;
}

std::vector<bin> quantile_bins(const tabulation& sample, std::int64_t count) {
  const std::span<const double> x = sample.values;
  const double full =
      std::reduce(sample.counts.begin(), sample.counts.end()) / static_cast<double>(count);
  std::vector<bin> cells;
  for (std::size_t next = 0; next < x.size();) {
    double held = 0;
    while (next < x.size() && held < full) held += sample.counts[next++];
    cells.push_back({cells.empty() ? x.front() : cells.back().upper,
                     next < x.size() ? std::midpoint(x[next - 1], x[next]) : x.back(), held});
  }
  return cells;
}

range model_range(const family_entry& family, std::optional<range> truncate) {
  range kept = truncate.value_or(range{-math::infinity, math::infinity});
  if (!(kept.lower <= kept.upper))
    fail("the truncation from {} to {} is empty", kept.lower, kept.upper);
  if (family.discrete())
    kept = {std::ceil(kept.lower),
            kept.upper < 0x1p53 - 2 ? std::floor(kept.upper) + 1 : math::infinity};
  kept.lower = std::max(kept.lower, lower_end(family.support));
  if (truncate && kept.lower >= kept.upper)
    fail("{} has no mass in the truncation from {} to {}", family.name, truncate->lower,
         truncate->upper);
  return kept;
}

void close_gaps(std::vector<bin>& cells) {
  std::size_t kept = 0, previous = 0;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (cells[i].count == 0) continue;
    bin cell = cells[i];
    if (kept > 0) {
      double& edge = cells[kept - 1].upper;
      const std::size_t empty = i - previous - 1;
      edge = cell.lower = empty > 0 ? cells[previous + (empty + 1) / 2].upper
                                    : edge + std::ceil((cell.lower - edge) / 2);
    }
    cells[kept++] = cell;
    previous = i;
  }
  cells.resize(kept);
}

}  // namespace kullback
