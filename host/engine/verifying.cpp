#include "host/engine/verifying.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <random>

namespace kullback {

std::vector<std::int64_t> sample_indices(std::int64_t total, std::int64_t most) {
  std::vector<std::int64_t> indices(std::min(total, most));
  if (total <= most) {
    std::iota(indices.begin(), indices.end(), 0);
    return indices;
  }
  std::mt19937_64 random(1951);
  for (std::int64_t& index : indices) index = static_cast<std::int64_t>(random() % total);
  std::sort(indices.begin(), indices.end());
  indices.erase(std::unique(indices.begin(), indices.end()), indices.end());
  return indices;
}

void record(verification& report, std::int64_t index, double found, long double exact,
            double bound) {
  double error = found == exact ? 0 : static_cast<double>(std::abs(found - exact));
  if (std::isnan(error)) error = std::numeric_limits<double>::infinity();
  if (!std::isfinite(bound)) bound = 0;
  const auto share = [](double part, double whole) { return part == 0 ? 0 : part / whole; };
  if (report.checked++ == 0 || share(error, bound) > share(report.error, report.bound)) {
    report.worst_index = index;
    report.error = error;
    report.bound = bound;
  }
}

}  // namespace kullback
