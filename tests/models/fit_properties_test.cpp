#include <algorithm>
#include <random>
#include <utility>

#include "tests/models/samples.hpp"

namespace kullback::testing {
namespace {

class FitProperties : public EveryFamily {
 protected:
  sample draws(int count, unsigned seed) const {
    std::mt19937_64 random(seed);
    sample data{numbers(count), {}};
    for (double& value : data.values)
      value = GetParam().quantile(std::uniform_real_distribution<double>()(random));
    return data;
  }
};

TEST_P(FitProperties, RecoversTheParametersOfItsDraws) {
  const example& truth = GetParam();
  const fit_result result =
      fit(engine, draws(slow_device() ? 120 : 2000, 1), truth.family, truth.options());
  ASSERT_EQ(result.status, fit_status::converged) << result.message;
  for (const auto& [name, value] : truth.parameters) {
    const double error = result.standard_errors[name];
    EXPECT_NEAR(result.parameters[name], value, std::isnan(error) ? 0.02 * value : 4 * error)
        << name;
  }
  EXPECT_GT(result.p_value, 1e-3);
}

TEST_P(FitProperties, RecoversItsOwnBinMassesUnderEveryMeasure) {
  const example& truth = GetParam();
  numbers edges{-inf}, weights;
  double below = 0;
  for (const double share : {0.05, 0.15, 0.3, 0.45, 0.6, 0.75, 0.85, 0.95}) {
    const double x = truth.quantile(share), mass = cdf(truth.as_model(), {&x, 1})[0];
    if (mass == below) continue;
    edges.push_back(truth.discrete() ? x + 1 : x);
    weights.push_back(mass - std::exchange(below, mass));
  }
  edges.push_back(inf);
  weights.push_back(1 - below);
  for (const char* measure : {"kl", "js", "reverse_kl", "hellinger"}) {
    const fit_result result =
        fit(engine, bins{edges, weights}, truth.family, truth.options(measure));
    EXPECT_EQ(result.status, fit_status::converged) << measure << ": " << result.message;
    EXPECT_LT(std::pow(result.divergence, measure[0] == 'h' ? 2 : 1), 1e-11) << measure;
    for (const auto& [name, value] : truth.parameters)
      EXPECT_NEAR(result.parameters[name], value, 1e-5) << measure << " " << name;
    if (slow_device()) break;
  }
}

TEST_P(FitProperties, IsNotBeatenByADenseSweep) {
  const example& truth = GetParam();
  const int free = static_cast<int>(truth.parameters.size() - truth.options().fixed.size());
  const auto side = static_cast<int>(std::pow(slow_device() ? 250 : 40'000, 1. / free));
  grid axes;
  for (const auto& parameter : truth.parameters) {
    const std::string name(parameter.first);
    const double value = parameter.second;
    const bool share = name == "p" || name == "pi" || name == "weight";
    const bool line = name.starts_with("mu") || name == "location";
    axes.push_back(truth.is_given(name) ? axis(name, {value})
                   : share              ? axis::linear(name, 0.01, 0.99, side)
                   : line               ? axis::linear(name, value - 2, value + 2, side)
                                        : axis::logarithmic(name, truth.scaled(name, value, 1. / 3),
                                                            truth.scaled(name, value, 3), side));
  }
  for (unsigned seed = 0; seed < (slow_device() ? 1U : 3U); ++seed) {
    const sample data = draws(70, 20 + seed);
    for (const char* measure : {"js", "kl", "reverse_kl", "hellinger"}) {
      const fit_options options = truth.options(measure);
      const fit_result result = fit(engine, data, truth.family, options);
      EXPECT_NE(result.status, fit_status::not_converged) << measure << ", seed " << seed;
      const sweep_result swept = sweep(engine, data, truth.family, axes, {options.model});
      EXPECT_LE(result.divergence, swept.divergence + 1e-10)
          << measure << ", seed " << seed << ": " << result.parameters.begin()->value << " against "
          << swept.best.parameters.begin()->value;
      EXPECT_TRUE(verify_fit(data, options, result).passed()) << measure << ", seed " << seed;
      if (slow_device()) break;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Every, FitProperties, ::testing::ValuesIn(examples()),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace kullback::testing
