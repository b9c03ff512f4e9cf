#include "kernels/cpu/tabulate.hpp"

#include <algorithm>
#include <boost/sort/pdqsort/pdqsort.hpp>
#include <optional>
#include <utility>

#include "kernels/cpu/extent.hpp"
#include "kernels/cpu/threads.hpp"

namespace kullback::cpu {
namespace {

/// Whole numbers within a range no wider than the data need no sorting.
std::optional<tabulation> by_counting(std::span<const double> observations, range extent) {
  const auto [least, greatest] = extent;
  if (greatest - least > 2. * static_cast<double>(observations.size()) + 64 ||
      std::max(-least, greatest) >= 0x1p53)
    return {};
  const auto is_whole = [](double x) {
    return x == static_cast<double>(static_cast<std::int64_t>(x));
  };
  if (!is_whole(least)) return {};

  std::vector<std::int64_t> counts(static_cast<std::size_t>(greatest - least) + 1);
  for (const double x : observations) {
    if (!is_whole(x)) return {};
    ++counts[static_cast<std::int64_t>(x - least)];
  }
  tabulation table;
  for (std::size_t offset = 0; offset < counts.size(); ++offset) {
    if (counts[offset] == 0) continue;
    table.values.push_back(least + static_cast<double>(offset));
    table.counts.push_back(static_cast<double>(counts[offset]));
  }
  return table;
}

/// Deals values into buckets of equal width, which leaves smooth data nearly sorted after two
/// rounds in a third of a comparison sort's time. Buckets that stay large go to that sort.
void sort_into(std::span<const double> values, std::span<double> sorted, range extent, int rounds) {
  constexpr std::size_t few = 24, fit_in_cache = 1 << 15, wide_buckets = 1 << 9;
  const std::size_t buckets = values.size() <= fit_in_cache ? 2 * values.size() : wide_buckets;
  const double scale = static_cast<double>(buckets - 1) / (extent.upper - extent.lower);
  if (rounds == 0 || !std::isnormal(scale)) {
    std::copy(values.begin(), values.end(), sorted.begin());
    return boost::sort::pdqsort_branchless(sorted.begin(), sorted.end());
  }

  const auto bucket_of = [&](double x) {
    return static_cast<std::int64_t>((x - extent.lower) * scale);
  };
  std::vector<std::size_t> ends(buckets);
  for (const double x : values) ++ends[bucket_of(x)];
  std::vector<std::span<double>> large;
  std::size_t start = 0;
  for (std::size_t& end : ends) {
    if (end > few) large.push_back(sorted.subspan(start, end));
    start += std::exchange(end, start);
  }
  for (std::size_t i = 0; i < values.size(); ++i) {
    allow_cancelling(i);
    sorted[ends[bucket_of(values[i])]++] = values[i];
  }

  std::vector<double> copy;
  for (const std::span<double> bucket : large) {
    if (values.size() > fit_in_cache) allow_cancelling();
    copy.assign(bucket.begin(), bucket.end());
    sort_into(copy, bucket, extent_of(copy), rounds - 1);
  }
  for (std::size_t i = 1; i < sorted.size(); ++i) {
    for (std::size_t j = i; j > 0 && sorted[j] < sorted[j - 1]; --j)
      std::swap(sorted[j], sorted[j - 1]);
  }
}

tabulation by_sorting(std::span<const double> observations, range extent) {
  tabulation table{std::vector<double>(observations.size()), {}};
  sort_into(observations, table.values, extent, 3);
  table.counts.reserve(observations.size());
  for (const double x : table.values) {
    allow_cancelling(table.counts.size());
    if (!table.counts.empty() && x == table.values[table.counts.size() - 1]) {
      ++table.counts.back();
    } else {
      table.values[table.counts.size()] = x;
      table.counts.push_back(1);
    }
  }
  table.values.resize(table.counts.size());
  return table;
}

}  // namespace

tabulation tabulate(std::span<const double> observations) {
  const range extent = extent_of(observations);
  std::optional<tabulation> counted = by_counting(observations, extent);
  return counted ? *std::move(counted) : by_sorting(observations, extent);
}

}  // namespace kullback::cpu
