#pragma once

#include <cmath>
#include <random>
#include <vector>

#include "tests/support/backend_test.hpp"
#include "tests/support/measure_names.hpp"

namespace kullback::testing {

/// Row-major histograms that a test owns.
template <class T>
struct table {
  std::int64_t rows = 0;
  std::int64_t bins = 0;
  std::vector<T> values = std::vector<T>(rows * bins);

  T& operator()(std::int64_t row, std::int64_t bin) { return values[row * bins + bin]; }
  matrix_view<const T> view() const { return {values.data(), rows, bins}; }
};

template <class T>
table<T> row_of(std::vector<T> values) {
  return {1, std::ssize(values), values};
}

template <class T>
struct table_pair {
  table<T> p, q;
};

struct recipe {
  std::int64_t rows;
  std::int64_t bins;
  double spread = 2;  ///< Of the logs of p's weights.
  double zeros = 0;   ///< The share of empty bins, which odd rows do not have in common.
  bool logits = false;
  unsigned seed = 7;
};

/// Random pairs whose relative difference steps from 1 down to 1e-7 over each eight rows.
template <class T>
table_pair<T> random_pairs(recipe wanted) {
  table_pair<T> made{{wanted.rows, wanted.bins}, {wanted.rows, wanted.bins}};
  std::minstd_rand random(wanted.seed);
  const auto uniform = [&] { return static_cast<double>(random()) / std::minstd_rand::max(); };
  const auto value = [&](double log) {
    return static_cast<T>(wanted.logits ? log : std::exp(log));
  };
  T* p = made.p.values.data();
  T* q = made.q.values.data();
  for (std::int64_t row = 0; row < wanted.rows; ++row) {
    const double difference = std::pow(10.0, -static_cast<double>((row + wanted.seed + 1) % 8));
    for (std::int64_t bin = 0; bin < wanted.bins; ++bin) {
      const double log = wanted.spread * (2 * uniform() - 1);
      const bool p_empty = bin > 0 && uniform() < wanted.zeros;
      const bool q_empty = row % 2 == 0 ? p_empty : bin > 0 && uniform() < wanted.zeros;
      *p++ = value(p_empty ? -INFINITY : log);
      *q++ = value(q_empty ? -INFINITY : log + 1 + difference * (4 * uniform() - 2));
    }
  }
  return made;
}

template <class T>
std::vector<T> compared(context& engine, matrix_view<const T> p, matrix_view<const T> q,
                        const divergence_options& options = {}) {
  std::vector<T> results(p.rows == 1 ? q.rows : p.rows, T(-1));
  divergence(engine, p, q, {results.data(), std::ssize(results)}, options);
  return results;
}

template <class T>
std::vector<T> entropies(context& engine, matrix_view<const T> p,
                         const entropy_options& options = {}) {
  std::vector<T> results(p.rows, T(-1));
  entropy(engine, p, {results.data(), p.rows}, options);
  return results;
}

/// Whether every measure is within its bound, and none negative.
template <class T>
::testing::AssertionResult EveryMeasureHolds(context& engine, const table_pair<T>& pair,
                                             divergence_options options = {}) {
  for (const std::string& measure : measure_names()) {
    options.measure = measure;
    const std::vector<T> found = compared(engine, pair.p.view(), pair.q.view(), options);
    const verification report =
        verify_divergence(pair.p.view(), pair.q.view(), {found.data(), std::ssize(found)}, options);
    bool negative = false;
    for (const T value : found) negative = negative || std::signbit(value);
    if (negative || !report.passed() || report.checked != report.total) {
      return ::testing::AssertionFailure()
             << measure << ", " << pair.p.bins << " bins, row " << report.worst_index << ": "
             << found[report.worst_index] << " is off by " << report.error << ", bound "
             << report.bound << (negative ? "; a result is negative" : "");
    }
  }
  return ::testing::AssertionSuccess();
}

using Precisions = ::testing::Types<float, double>;

}  // namespace kullback::testing
