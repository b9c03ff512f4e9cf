#pragma once

#include <algorithm>
#include <cmath>
#include <span>

namespace kullback::text {

/// Enough significant digits to tell rising neighbours apart, and at least `fewest`.
inline int digits_apart(std::span<const double> edges, int fewest) {
  double finest = 1;
  for (std::size_t bin = 0; bin + 1 < edges.size(); ++bin) {
    const double size = std::max(std::abs(edges[bin]), std::abs(edges[bin + 1]));
    if (std::isfinite(size)) finest = std::min(finest, (edges[bin + 1] - edges[bin]) / size);
  }
  return static_cast<int>(std::clamp<double>(3 - std::log10(finest), fewest, 17));
}

}  // namespace kullback::text
