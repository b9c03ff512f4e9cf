#include "kernels/cpu/tabulate.hpp"

#include <algorithm>
#include <boost/sort/pdqsort/pdqsort.hpp>
#include <optional>

namespace kullback::cpu {
namespace {

/// Whole numbers within a range no wider than the data need no sorting.
std::optional<tabulation> by_counting(std::span<const double> observations) {
  double least = observations[0], greatest = least;
  for (const double x : observations) {
    if (!(std::abs(x) < 0x1p53) || x != static_cast<double>(static_cast<std::int64_t>(x)))
      return {};
    least = std::min(least, x);
    greatest = std::max(greatest, x);
  }
  if (greatest - least > 2. * static_cast<double>(observations.size()) + 64) return {};

  std::vector<std::int64_t> counts(static_cast<std::size_t>(greatest - least) + 1);
  for (const double x : observations) ++counts[static_cast<std::int64_t>(x - least)];
  tabulation table;
  for (std::size_t offset = 0; offset < counts.size(); ++offset) {
    if (counts[offset] == 0) continue;
    table.values.push_back(least + static_cast<double>(offset));
    table.counts.push_back(static_cast<double>(counts[offset]));
  }
  return table;
}

tabulation by_sorting(std::span<const double> observations) {
  tabulation table{{observations.begin(), observations.end()}, {}};
  boost::sort::pdqsort_branchless(table.values.begin(), table.values.end());
  table.counts.reserve(observations.size());
  for (const double x : table.values) {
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
  std::optional<tabulation> counted = by_counting(observations);
  return counted ? *std::move(counted) : by_sorting(observations);
}

}  // namespace kullback::cpu
