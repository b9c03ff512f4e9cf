#pragma once

#include <cmath>
#include <limits>
#include <random>
#include <vector>

#include "tests/support/backend_test.hpp"
#include "tests/support/measure_names.hpp"

namespace kullback::testing {

template <class T>
struct matrix {
  std::int64_t rows;
  std::int64_t columns;
  std::vector<T> values = std::vector<T>(rows * columns, std::numeric_limits<T>::max());

  T& operator()(std::int64_t row, std::int64_t column) { return values[row * columns + column]; }
  matrix_view<T> view() { return {values.data(), rows, columns}; }
  matrix_view<const T> in() const { return {values.data(), rows, columns}; }
  bool operator==(const matrix&) const = default;
};

/// A population of histograms: noisy copies of a few prototypes, or with none, unrelated rows.
struct population {
  std::int64_t bins;
  int clusters = 0;
  double spread = 0;   ///< The relative noise around a prototype.
  double zeros = 0;    ///< The share of empty bins in a prototype or an unrelated row.
  double decades = 0;  ///< Weights are spread over this many powers of ten.
  double scale = 1;

  template <class T>
  matrix<T> draw(std::int64_t rows, unsigned seed) const {
    std::mt19937 shared(7), own(seed);
    std::uniform_real_distribution<double> uniform;
    const auto weight = [&](std::mt19937& random, bool may_be_empty) {
      if (may_be_empty && zeros > 0 && uniform(random) < zeros) return 0.0;
      const double size = may_be_empty && decades > 0 ? -decades * uniform(random) : 0;
      return -std::log(0.999 * (1 - uniform(random))) / 32 *
             std::pow(10.0, size + std::log10(scale));
    };
    std::vector<double> prototypes(clusters * bins);
    for (std::int64_t at = 0; at < clusters * bins; ++at)
      prototypes[at] = weight(shared, at % bins != 0);
    matrix<T> drawn{rows, bins};
    for (std::int64_t row = 0; row < rows; ++row) {
      const std::int64_t prototype = clusters > 0 ? own() % clusters * bins : 0;
      for (std::int64_t bin = 0; bin < bins; ++bin) {
        drawn(row, bin) = static_cast<T>(clusters > 0 ? prototypes[prototype + bin] *
                                                            (1 + spread * (uniform(own) - 0.5))
                                                      : weight(own, bin != 0));
      }
    }
    return drawn;
  }
};

/// Populations that each defeat some shortcut.
template <class T>
std::vector<population> hard_populations(std::int64_t bins) {
  const double largest = 0.99 * std::numeric_limits<T>::max();
  const double decades = std::log10(largest) - std::log10(std::numeric_limits<T>::denorm_min());
  return {
      {bins},
      {.bins = bins, .clusters = 3},
      {.bins = bins, .clusters = 1, .spread = 1e-7},
      {.bins = bins, .clusters = 2, .spread = 1e-4},
      {.bins = bins, .clusters = 5, .spread = 1e-2, .zeros = 0.3},
      {.bins = bins, .clusters = 2, .spread = 1},
      {.bins = bins, .zeros = 0.02},
      {.bins = bins, .zeros = 0.8},
      {.bins = bins, .decades = 12},
      {.bins = bins, .decades = decades - 3, .scale = largest},
      {.bins = bins, .clusters = 2, .spread = 1e-3, .decades = decades - 3, .scale = largest / 2},
      {.bins = 4 * bins, .scale = largest},
      {.bins = bins, .scale = std::numeric_limits<T>::denorm_min() * 1e6}};
}

inline std::ostream& operator<<(std::ostream& text, const population& rows) {
  return text << rows.bins << " bins, " << rows.clusters << " clusters, spread " << rows.spread
              << ", zeros " << rows.zeros << ", decades " << rows.decades << ", scale "
              << rows.scale;
}

inline ::testing::AssertionResult Passes(const verification& report) {
  if (report.passed() && report.checked > 0) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure()
         << "entry " << report.worst_index << " of " << report.checked << " is off by "
         << report.error << ", bound " << report.bound;
}

/// About `count` rows of a matrix, evenly spaced.
template <class T>
matrix_view<T> thinned(matrix_view<T> all, std::int64_t count) {
  const std::int64_t step = std::max<std::int64_t>(1, all.rows / count);
  return {all.data, all.rows / step, all.columns, all.row_stride * step, all.column_stride};
}

template <class T>
matrix<T> all_pairs(context& engine, const matrix<T>& p, const matrix<T>& q,
                    const pairwise_options& options = {}) {
  matrix<T> out{p.rows, q.rows};
  pairwise(engine, p.in(), q.in(), out.view(), options);
  return out;
}

template <class T>
struct found {
  matrix<T> values;
  matrix<std::int64_t> indices;

  found(std::int64_t queries, std::int64_t k) : values{queries, k}, indices{queries, k} {}
  neighbours<T> view() { return {values.view(), indices.view()}; }
  bool operator==(const found&) const = default;
};

/// A null database searches the queries.
template <class T>
found<T> search(context& engine, const matrix<T>& queries,
                const std::type_identity_t<matrix<T>>* database, std::int64_t k,
                const nearest_options& options = {}) {
  found<T> result(queries.rows, k);
  nearest(engine, queries.in(), database ? std::optional(database->in()) : std::nullopt,
          result.view(), options);
  return result;
}

/// For properties that the reference has by definition, and would be slow to show.
class FastBackendTest : public BackendTest {
 protected:
  void SetUp() override {
    if (test_device() == "reference") GTEST_SKIP() << "compares with the reference";
  }
};

using Precisions = ::testing::Types<float, double>;

}  // namespace kullback::testing
