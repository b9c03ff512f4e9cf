#pragma once

#include <algorithm>
#include <cmath>
#include <fstream>
#include <limits>
#include <numbers>
#include <string>
#include <vector>

#include "tests/support/backend_test.hpp"

namespace kullback::testing {

using numbers = std::vector<double>;
inline constexpr double inf = std::numeric_limits<double>::infinity();

/// A file, from the root of the sources, of observations, or of outcomes with counts.
struct sample {
  numbers values, weights;
  bool open_last = false;

  operator data_set() const {
    if (weights.empty()) return observations{values};
    return counts{values, weights, open_last};
  }
};

inline sample read_sample(const std::string& path) {
  std::ifstream file(path);
  sample result;
  std::string line;
  std::getline(file, line);
  while (std::getline(file, line)) {
    result.values.push_back(std::stod(line));
    result.open_last = line.find('+') != std::string::npos;
    if (const auto comma = line.find(','); comma != std::string::npos)
      result.weights.push_back(std::stod(line.substr(comma + 1)));
  }
  return result;
}

inline sample calls() { return read_sample("examples/calls.csv"); }

inline numbers values_of(const axis& values) {
  numbers all;
  for (std::int64_t i = 0; i < values.size(); ++i) all.push_back(values[i]);
  return all;
}

/// The accuracy that sweeps and fits promise.
inline double bound_at(double exact) { return 1e-10 * std::abs(exact) + 1e-11; }

inline ::testing::AssertionResult WithinBound(const numbers& found, const numbers& exact) {
  if (found.size() != exact.size()) return ::testing::AssertionFailure() << "sizes differ";
  for (std::size_t i = 0; i < found.size(); ++i) {
    if (found[i] == exact[i] ||
        (std::isfinite(exact[i]) && std::abs(found[i] - exact[i]) <= bound_at(exact[i])))
      continue;
    return ::testing::AssertionFailure()
           << "candidate " << i << ": " << found[i] << ", not " << exact[i];
  }
  return ::testing::AssertionSuccess();
}

/// Every divergence of a sweep, even if all are infinite. Those of `hellinger` are squared, since
/// the bound is on that.
inline numbers divergences(context& engine, const data_set& data, std::string_view family,
                           const grid& grid, sweep_options options = {}) {
  numbers all(count_candidates(grid, options.paired));
  options.divergences = all;
  const auto results = sweep(engine, std::span(&data, 1), family, grid, options);
  EXPECT_FALSE(std::isnan(all[0])) << results[0].error;
  for (double& each : all) each *= options.model.measure == "hellinger" ? each : 1;
  return all;
}

/// A family at typical parameters.
struct example {
  std::string_view family;
  std::vector<std::pair<std::string_view, double>> parameters;

  model as_model() const {
    model result{family, {}};
    for (const auto& [name, value] : parameters) result.parameters.push_back({name, value});
    return result;
  }
  bool discrete() const {
    for (const family_info& info : families()) {
      if (info.name == family) return info.discrete;
    }
    return false;
  }
  bool is_given(std::string_view name) const {
    return std::ranges::any_of(family_named(family).parameters, [&](const parameter_info& each) {
      return each.name == name && each.given;
    });
  }
  /// A parameter with its distance from the lower end of its domain, or from 0, multiplied.
  double scaled(std::string_view name, double value, double factor) const {
    if (family != "zeta") return value * factor;
    return name == "alpha" ? 1 + (value - 1) * factor : value;
  }
  fit_options options(const std::string& measure = "kl") const {
    fit_options result{.model = {measure}};
    for (const auto& [name, value] : parameters) {
      if (is_given(name)) result.fixed[std::string(name)] = value;
    }
    return result;
  }
  /// The least x whose CDF reaches `share`.
  double quantile(double share) const {
    double low = -1e6, high = 1e6;
    for (int step = 0; step < 70; ++step) {
      const double middle = (low + high) / 2;
      (cdf(as_model(), {&middle, 1})[0] < share ? low : high) = middle;
    }
    return discrete() ? std::round(high) + 0. : high;
  }
  friend void PrintTo(const example& self, std::ostream* out) { *out << self.family; }
};

/// Every family, at the example in its header.
std::vector<example> examples();

class EveryFamily : public BackendTest, public ::testing::WithParamInterface<example> {};

}  // namespace kullback::testing
