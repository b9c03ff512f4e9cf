#pragma once

#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

#include "tests/support/backend_test.hpp"

namespace kullback::testing {

/// Rows in CSR form, and the same as a dense matrix.
template <class T>
struct sparse_matrix {
  using entry = std::pair<std::int64_t, T>;

  std::int64_t columns;
  std::vector<T> values = {};
  std::vector<std::int64_t> indices = {}, starts = {0};

  std::int64_t rows() const { return std::ssize(starts) - 1; }
  void add(const std::vector<entry>& row) {
    for (const entry& each : row) {
      indices.push_back(each.first);
      values.push_back(each.second);
    }
    starts.push_back(std::ssize(values));
  }
  std::vector<entry> row(std::int64_t index) const {
    std::vector<entry> found;
    for (std::int64_t at = starts[index]; at < starts[index + 1]; ++at)
      found.emplace_back(indices[at], values[at]);
    return found;
  }
  any_rows view() const {
    return csr_view<T, std::int64_t>{values.data(), indices.data(), starts.data(),
                                     rows(),        columns,        std::ssize(values)};
  }
  matrix_view<const T> dense() {
    filled_.assign(rows() * columns, 0);
    for (std::int64_t index = 0; index < rows(); ++index) {
      for (const entry& each : row(index)) filled_[index * columns + each.first] += each.second;
    }
    return {filled_.data(), rows(), columns};
  }

  std::vector<T> filled_ = {};
};

/// Counts of words with Zipf's law, unsorted and with repeats. Among them are copies of earlier
/// rows, near copies at every scale, parts of them, stored zeros, and weights of all sizes.
template <class T>
sparse_matrix<T> documents(std::int64_t rows, std::int64_t bins, int longest, unsigned seed) {
  std::mt19937 random(seed);
  std::uniform_real_distribution<double> uniform;
  const double range = sizeof(T) == 4 ? 120 : 1000;
  sparse_matrix<T> made{bins};
  for (std::int64_t index = 0; index < rows; ++index) {
    std::vector<typename sparse_matrix<T>::entry> row;
    const int kind = static_cast<int>(index % 8);
    if (kind < 4 || kind == 7) {
      for (int word = 1 + random() % longest; word > 0; --word) {
        const auto bin = static_cast<std::int64_t>(std::pow(bins + 1.0, uniform(random))) - 1;
        row.emplace_back(std::min(bin, bins - 1), T(1 + random() % 3));
      }
      row.emplace_back(random() % bins, 0);
    } else {
      row = made.row(random() % index);
    }
    if (kind == 5 || kind == 7) {
      // One entry for a bin, so that adding up does not round in the dense copy.
      std::sort(row.begin(), row.end(), std::greater());
      const auto same_bin = [](const auto& a, const auto& b) { return a.first == b.first; };
      row.erase(std::unique(row.begin(), row.end(), same_bin), row.end());
    }
    const double difference = std::pow(10.0, -1.0 - random() % 12);
    for (auto& [bin, weight] : row) {
      if (kind == 5) weight *= static_cast<T>(1 + difference * uniform(random));
      if (kind == 7 && index % 16 == 7)
        weight *= static_cast<T>(std::exp2(range * (2 * uniform(random) - 1)));
    }
    if (kind == 6) row.resize(1 + row.size() / 2), row.front().second += row.front().second == 0;
    made.add(row);
  }
  return made;
}

template <class T>
struct found_rows {
  std::int64_t rows, k;
  std::vector<T> values = std::vector<T>(rows * k);
  std::vector<std::int64_t> indices = std::vector<std::int64_t>(rows * k);

  neighbours<T> view() { return {{values.data(), rows, k}, {indices.data(), rows, k}}; }
};

#define EXPECT_VERIFIED(report)                                                              \
  if (const verification outcome = (report); !outcome.passed() || outcome.checked == 0)      \
  ADD_FAILURE() << "entry " << outcome.worst_index << " is off by " << outcome.error << ", " \
                << outcome.error / outcome.bound << " times its bound"

}  // namespace kullback::testing
