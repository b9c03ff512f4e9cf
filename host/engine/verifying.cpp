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
  report = combined(report, {.checked = 1, .worst_index = index, .error = error, .bound = bound});
}

verification combined(const verification& first, const verification& second) {
  // An error that is NaN counts as over its bound.
  const auto share = [](const verification& of) {
    return of.checked == 0        ? -1
           : std::isnan(of.error) ? HUGE_VAL
           : of.error == 0        ? 0
                                  : of.error / of.bound;
  };
  verification both = share(second) > share(first) ? second : first;
  both.checked = first.checked + second.checked;
  both.total = first.total + second.total;
  return both;
}

}  // namespace kullback
