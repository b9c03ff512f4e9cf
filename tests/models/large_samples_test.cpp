#include <algorithm>
#include <functional>
#include <random>

#include "tests/models/samples.hpp"

// Samples large enough for a fine histogram, which some fits fill without sorting.

namespace kullback::testing {
namespace {

class LargeSamples : public BackendTest {
 protected:
  static constexpr int size = 140'003;

  template <class Distribution>
  numbers draws(Distribution distribution, double offset = 0) {
    numbers values(size);
    for (double& value : values) value = offset + distribution(random_);
    return values;
  }

  /// As counts, the same observations are always sorted.
  void expect_same_when_sorted(const numbers& values, std::string_view family) {
    const fit_result raw = fit(engine, observations{values}, family);
    const fit_result sorted = fit(engine, sample{values, numbers(values.size(), 1)}, family);
    EXPECT_NEAR(raw.divergence, sorted.divergence, bound_at(sorted.divergence)) << family;
    EXPECT_NEAR(raw.g_statistic, sorted.g_statistic, 1e-6 * sorted.g_statistic) << family;
    EXPECT_EQ(raw.degrees_of_freedom, sorted.degrees_of_freedom) << family;
    for (const auto& [name, value] : sorted.parameters)
      EXPECT_NEAR(raw.parameters[name], value, 1e-10 * std::abs(value)) << family << ' ' << name;
  }

 private:
  std::mt19937_64 random_{5};
};

TEST_F(LargeSamples, AgreeWithTheReference) {
  numbers values = draws(std::gamma_distribution(3., 2.));
  std::ranges::sort(values);  // Which spares a simulated GPU the sort.
  const sample counted{values, numbers(size, 1)};
  const data_set data = slow_device() ? data_set(counted) : observations{values};
  const fit_result found = fit(engine, data, "gamma"), exact = fit(reference, data, "gamma");
  EXPECT_NEAR(found.divergence, exact.divergence, bound_at(0));
  EXPECT_NEAR(found.p_value, exact.p_value, 1e-6);
  EXPECT_NEAR(found.divergence, 0, 4 * std::pow(size, -0.75));
}

TEST_F(LargeSamples, GiveTheSameFitSortedOrNot) {
  if (slow_device()) GTEST_SKIP();
  engine.options().threads = 3;
  expect_same_when_sorted(draws(std::normal_distribution(3., 2.)), "normal");
  expect_same_when_sorted(draws(std::normal_distribution(), 1e9), "normal");
  expect_same_when_sorted(draws(std::normal_distribution(), 1e5), "gamma");
  expect_same_when_sorted(draws(std::exponential_distribution(1e-7)), "exponential");
  expect_same_when_sorted(draws(std::gamma_distribution(0.5, 1.)), "gamma");
  expect_same_when_sorted(draws(std::gamma_distribution(0.05, 1.)), "gamma");
  expect_same_when_sorted(draws(std::lognormal_distribution(1., 2.)), "lognormal");
  expect_same_when_sorted(draws(std::lognormal_distribution(), 1), "pareto");
  expect_same_when_sorted(draws(std::cauchy_distribution()), "normal");

  const std::function<double(double)> coarsenings[] = {
      [](double x) { return std::round(x * 100); },
      [](double x) { return std::round(x * 3e4); },
      [](double x) { return std::round(x * 10) / 10; },
      [](double x) { return std::round(x * 1e3) / 1e3; },
      [](double x) { return static_cast<float>(x); },
      [](double x) { return std::max(x, -2.); }};
  for (const auto& coarsened : coarsenings) {
    numbers values = draws(std::normal_distribution(1., 1.));
    std::ranges::transform(values, values.begin(), coarsened);
    expect_same_when_sorted(values, "normal");
  }
  // A value between two steps, which must stay apart from both.
  numbers rounded = draws(std::normal_distribution(1., 1.));
  for (double& value : rounded) value = std::round(value * 100) / 100;
  rounded[size - 2] = 1.0001;
  expect_same_when_sorted(rounded, "normal");

  numbers twice = draws(std::normal_distribution(1., 1.));
  twice.resize(2 * twice.size());
  std::copy_n(twice.begin(), size, twice.begin() + size);
  expect_same_when_sorted(twice, "normal");
}

TEST_F(LargeSamples, ATrueModelIsNearZeroAndRejectedByChanceAlone) {
  if (slow_device()) GTEST_SKIP();
  constexpr int turns = 30;
  const double noise = std::pow(size, -0.75);
  double divergence = 0, p_value = 0;
  for (int turn = 0; turn < turns; ++turn) {
    const fit_result found =
        turn % 2 == 0
            ? fit(engine, observations{draws(std::normal_distribution())}, "normal")
            : fit(engine, observations{draws(std::lognormal_distribution())}, "lognormal");
    EXPECT_NEAR(found.divergence, 0, 4 * noise);
    divergence += found.divergence / turns;
    p_value += found.p_value / turns;
  }
  EXPECT_NEAR(divergence, 0, noise);
  EXPECT_NEAR(p_value, 0.5, 0.2);
}

TEST_F(LargeSamples, AWrongModelHasItsDivergence) {
  if (slow_device()) GTEST_SKIP();
  const fit_result found =
      fit(engine, observations{draws(std::uniform_real_distribution())}, "normal");
  EXPECT_NEAR(found.divergence, std::log(2 * std::numbers::pi * std::numbers::e / 12) / 2, 5e-3);
  EXPECT_LT(found.p_value, 1e-100);
}

TEST_F(LargeSamples, ABadValueIsNamed) {
  if (slow_device()) GTEST_SKIP();
  numbers values = draws(std::lognormal_distribution());
  for (const double bad : {-1., inf, std::nan("")}) {
    values[70'001] = bad;
    EXPECT_THAT([&] { fit(engine, observations{values}, "gamma"); }, IsRefusedWith("7000"));
  }
}

}  // namespace
}  // namespace kullback::testing
