#include <algorithm>
#include <functional>
#include <random>

#include "tests/models/samples.hpp"

// How observations are sorted, counted and summed, at sizes on either side of each change of
// method.

namespace kullback::testing {
namespace {

class FitSamples : public BackendTest {
 protected:
  numbers draws(int count, const std::function<double(double)>& from_uniform) {
    numbers values(count);
    for (double& value : values) value = from_uniform(std::uniform_real_distribution()(random_));
    return values;
  }

  /// The same data, counted apart from the engine.
  static sample counted(numbers values) {
    std::sort(values.begin(), values.end());
    sample table;
    for (const double x : values) {
      if (table.values.empty() || table.values.back() != x) {
        table.values.push_back(x);
        table.weights.push_back(0);
      }
      ++table.weights.back();
    }
    return table;
  }

  const int large = slow_device() ? 3001 : 70001;

 private:
  std::mt19937_64 random_{11};
};

TEST_F(FitSamples, ObservationsGiveWhatTheirCountsDo) {
  const std::function<double(double)> shapes[] = {
      [](double u) { return std::tan(3.14159 * (u - 0.5)); },
      [](double u) { return std::round(u * 40) - 20; },
      [](double u) { return static_cast<float>(1 + u / 100); },
      // Most values tie at one end, at scales where x - epsilon is not the double before x.
      [](double u) { return 1e-20 * std::min(20 * u, 1.); },
      [](double u) { return 1e20 * std::min(20 * u, 1.); },
      [](double u) { return 1e-20 * std::max(20 * u, 19.); }};
  engine.options().threads = 3;
  for (const auto& shape : shapes) {
    for (const int size : {129, 1003, large}) {
      const numbers values = draws(size, shape);
      const fit_result raw = fit(engine, observations{values}, "normal");
      const fit_result expected = fit(engine, counted(values), "normal");
      EXPECT_EQ(raw.divergence, expected.divergence) << &shape - shapes << ", " << size;
      EXPECT_EQ(raw.g_statistic, expected.g_statistic) << &shape - shapes << ", " << size;
    }
  }
}

TEST_F(FitSamples, MomentsAreThoseOfALongDoubleSum) {
  for (const double offset : {0., 1e9}) {
    for (const int size : {2, 63, 64, 65, large}) {
      const numbers values = draws(size, [&](double u) { return offset - std::log(u); });
      long double mean = 0, variance = 0;
      for (const double x : values) mean += (x - offset) / static_cast<long double>(size);
      for (const double x : values) variance += std::pow(x - offset - mean, 2) / size;
      const fit_result result = fit(engine, observations{values}, "normal");
      EXPECT_NEAR(result.parameters["mu"], offset + mean, 1e-15 * (1 + offset)) << size;
      EXPECT_NEAR(result.parameters["sigma"], std::sqrt(variance), 1e-15) << size;
    }
  }
}

TEST_F(FitSamples, ThreadsDoNotChangeTheBits) {
  const numbers values = draws(large, [](double u) { return std::sqrt(-std::log(u)); });
  for (const char* family : {"gamma", "weibull"}) {
    engine.options().threads = 1;
    const fit_result one = fit(engine, observations{values}, family);
    engine.options().threads = 3;
    const fit_result three = fit(engine, observations{values}, family);
    EXPECT_EQ(one.divergence, three.divergence) << family;
    EXPECT_EQ(one.parameters["shape"], three.parameters["shape"]) << family;
  }
}

TEST_F(FitSamples, ARankingGivesEachFamilyItsOwnFit) {
  const numbers values = draws(slow_device() ? 60 : 1500, [](double u) { return 1 - std::log(u); });
  const std::string families[] = {"normal", "gamma", "logistic", "pareto"};
  const ranking ranked = rank(engine, observations{values}, families);
  ASSERT_EQ(ranked.fits.size(), std::size(families));
  for (const fit_result& result : ranked.fits)
    EXPECT_EQ(result.aic, fit(engine, observations{values}, result.family).aic) << result.family;
}

}  // namespace
}  // namespace kullback::testing
