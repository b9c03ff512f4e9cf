#include "host/plot/cluster_order.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace kullback::plot {

// By chains of nearest neighbours, in time that is quadratic in the rows.
std::vector<std::int64_t> cluster_order(matrix_view<const float> divergences) {
  const std::int64_t size = divergences.rows;
  double largest = 0;
  for (std::int64_t i = 0; i < size; ++i) {
    for (std::int64_t j = 0; j < size; ++j) {
      if (std::isfinite(divergences(i, j)))
        largest = std::max<double>(largest, std::abs(divergences(i, j)));
    }
  }
  const auto scaled = [&](float value) {
    return std::isfinite(value) ? (largest > 0 ? value / largest : 0) : 2;
  };
  std::vector<float> storage(size * (size - 1) / 2);
  const auto distance = [&](std::int64_t i, std::int64_t j) -> float& {
    return storage[std::max(i, j) * (std::max(i, j) - 1) / 2 + std::min(i, j)];
  };
  for (std::int64_t i = 0; i < size; ++i) {
    for (std::int64_t j = 0; j < i; ++j)
      distance(i, j) = static_cast<float>(scaled(divergences(i, j)) + scaled(divergences(j, i)));
  }

  // A cluster goes by its lowest row, where its list of rows starts.
  std::vector<std::int64_t> open(size), next(size, -1), members(size, 1), chain;
  std::iota(open.begin(), open.end(), 0);
  std::vector<std::int64_t> last = open;
  while (open.size() > 1) {
    if (chain.empty()) chain.push_back(open.front());
    const std::int64_t tip = chain.back(), before = chain.size() > 1 ? chain.end()[-2] : -1;
    // Ties go to the one before, so that a chain ends.
    std::int64_t closest = before;
    for (const std::int64_t other : open) {
      if (other != tip && (closest < 0 || distance(tip, other) < distance(tip, closest)))
        closest = other;
    }
    if (closest != before) {
      chain.push_back(closest);
      continue;
    }
    chain.resize(chain.size() - 2);
    const std::int64_t kept = std::min(tip, before), joined = std::max(tip, before);
    const float share = static_cast<float>(members[joined]) / (members[kept] + members[joined]);
    std::erase(open, joined);
    for (const std::int64_t other : open) {
      if (other != kept)
        distance(kept, other) = std::lerp(distance(kept, other), distance(joined, other), share);
    }
    members[kept] += members[joined];
    next[last[kept]] = joined;
    last[kept] = last[joined];
  }
  std::vector<std::int64_t> order;
  for (std::int64_t row = 0; row >= 0 && size > 0; row = next[row]) order.push_back(row);
  return order;
}

}  // namespace kullback::plot
