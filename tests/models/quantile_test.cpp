#include <numeric>

#include "tests/formulas/formulas.hpp"
#include "tests/models/published_cases.hpp"

// Covariances, and quantiles with their profile-likelihood intervals.

namespace kullback::testing {
namespace {

/// The 95% point of chi-squared with one degree of freedom.
constexpr double critical = 3.841458820694124;

class Quantile : public BackendTest {
 protected:
  quantile_estimate of(const data_set& data, std::string_view family, double p,
                       const fit_options& options = {}) {
    return quantile(engine, data, options, fit(engine, data, family, options), {&p, 1})[0];
  }

  /// The deviance of the likeliest model whose parameter has that value.
  double deviance_at(const data_set& data, std::string_view family, const std::string& name,
                     double value) {
    context cpu("cpu");
    return 2 * (fit(cpu, data, family).log_likelihood -
                fit(cpu, data, family, {.fixed = {{name, value}}}).log_likelihood);
  }

  void expect_return_level(const published_case& each, double p, const nlohmann::json& expected) {
    const fit_result result = fit(engine, each.data(), each.family, each.options);
    const quantile_estimate found = quantile(engine, each.data(), each.options, result, {&p, 1})[0];
    const double error = expected["delta_se"];
    EXPECT_NEAR(found.value, expected["value"], 1e-4 * error);
    EXPECT_NEAR(found.lower, expected["profile_95"][0], 1e-4 * error);
    EXPECT_NEAR(found.upper, expected["profile_95"][1], 1e-4 * error);
    EXPECT_NEAR(delta_error(result, p), error, 1e-3 * error);
  }

 private:
  static double delta_error(const fit_result& result, double p) {
    numbers slopes;
    for (const named_value& moved : result.parameters) {
      const auto at = [&](double step) {
        model beside{result.family, {}};
        for (const named_value& own : result.parameters)
          beside.parameters.push_back({own.name, own.value + (own.name == moved.name ? step : 0)});
        return quantile(beside, {&p, 1})[0];
      };
      slopes.push_back((at(1e-5) - at(-1e-5)) / 2e-5);
    }
    double variance = 0;
    for (std::size_t i = 0; i < result.covariance.size(); ++i)
      variance += slopes[i / slopes.size()] * result.covariance[i] * slopes[i % slopes.size()];
    return std::sqrt(variance);
  }
};

TEST_F(Quantile, PublishedReturnLevelsAreReproduced) {
  const std::vector<published_case> cases = published_cases(true);
  if (cases.empty()) GTEST_SKIP() << "there is no ../shared/cases";
  int checked = 0;
  for (const published_case& each : cases) {
    SCOPED_TRACE(each.id);
    const auto levels = each.expected.value("return_levels", nlohmann::json::object());
    for (const auto& level : levels.items()) {
      const double a_year = each.family == "gev" ? 1 : 365 * 152 / 17531.;
      expect_return_level(each, 1 - 1 / (std::stod(level.key()) * a_year), level.value());
      ++checked;
    }
    if (each.expected.contains("quantile_05")) {
      EXPECT_NEAR(of(each.data(), each.family, 0.05).value, each.expected["quantile_05"], 1e-6);
      ++checked;
    }
    if (each.id == "salinity_lognormal") {
      const numbers matrix = fit(engine, each.data(), each.family).covariance;
      EXPECT_NEAR(matrix[1] / std::sqrt(matrix[0] * matrix[3]),
                  each.expected["published"]["correlation"], 2e-4);
      ++checked;
    }
  }
  EXPECT_EQ(checked, 5);
}

TEST_F(Quantile, ANormalMedianHasItsClosedFormAtAnyOffsetAndScale) {
  for (const auto& [offset, scale] : {range{0, 1}, range{1e9, 1}, range{0, 1e-100}}) {
    const numbers data = kullback::sample({"normal", {{"mu", offset}, {"sigma", scale}}}, 30, 1);
    const fit_result result = fit(engine, observations{data}, "normal");
    const double half = result.parameters["sigma"] * std::sqrt(std::expm1(critical / 30));
    const quantile_estimate found = of(observations{data}, "normal", 0.5);
    EXPECT_NEAR(found.lower, result.parameters["mu"] - half, 1e-5 * half);
    EXPECT_NEAR(found.upper, result.parameters["mu"] + half, 1e-5 * half);
  }
}

TEST_F(Quantile, AQuantileThatIsAParameterHasItsProfile) {
  const std::tuple<model, double, std::string> cases[] = {
      {{"weibull", {{"shape", 0.7}, {"scale", 40}}}, -std::expm1(-1), "scale"},
      {{"gev", {{"location", 5}, {"scale", 2}, {"shape", -0.3}}}, std::exp(-1), "location"},
      {{"student_t", {{"df", 3}, {"location", 1}, {"scale", 2}}}, 0.5, "location"},
      {{"laplace", {{"location", 1}, {"scale", 2}}}, 0.5, "location"}};
  for (const auto& [truth, p, name] : std::span(cases).first(slow_device() ? 2 : 4)) {
    const numbers data = kullback::sample(truth, 41, 2);
    const quantile_estimate found = of(observations{data}, truth.family, p);
    for (const double end : {found.lower, found.upper})
      EXPECT_NEAR(deviance_at(observations{data}, truth.family, name, end), critical, 1e-4)
          << truth.family;
  }
}

TEST_F(Quantile, AParameterMayLeaveTheWallThatItLiesAgainst) {
  if (slow_device()) GTEST_SKIP() << "a simplex takes thousands of rounds";
  // The likelihood of a uniform's end goes as end^-n from the greatest observation up.
  const numbers data = kullback::sample({"beta", {{"alpha", 1}, {"beta", 1}}}, 20, 1);
  const std::string& uniform = define({"where(x <= end, 1, 0)", {{"end", positive}}, positive});
  const double median = std::ranges::max(data) / 2;
  const quantile_estimate found = of(observations{data}, uniform, 0.5);
  EXPECT_NEAR(found.lower, median, 1e-6);
  EXPECT_NEAR(found.upper, median * std::exp(critical / 40), 1e-6);
}

TEST_F(Quantile, CensoredDataHasItsProfile) {
  const published_case each = published_cases()[0];
  const quantile_estimate found = of(each.data(), "weibull", -std::expm1(-1));
  for (const double end : {found.lower, found.upper})
    EXPECT_NEAR(deviance_at(each.data(), "weibull", "scale", end), critical, 1e-4);
}

TEST_F(Quantile, ACountsIntervalHoldsTheQuantilesOfTheRegion) {
  const numbers data = kullback::sample({"poisson", {{"lambda", 5000}}}, 6, 3);
  const double mean = std::accumulate(data.begin(), data.end(), 0.) / 6, p = 0.9;
  const quantile_estimate found = of(observations{data}, "poisson", p);
  for (const double way : {-1, 1}) {
    double rate = mean + way * 50;
    for (int step = 0; step < 20; ++step)
      rate -=
          (12 * (rate - mean + mean * std::log(mean / rate)) - critical) / (12 - 12 * mean / rate);
    EXPECT_EQ(way < 0 ? found.lower : found.upper,
              quantile({"poisson", {{"lambda", rate}}}, {&p, 1})[0]);
  }
}

TEST_F(Quantile, AFitAtItsLimitKeepsTheWholeFamilysInterval) {
  const numbers data{96, 104, 99, 110, 91, 102, 98, 107, 93, 100};
  ASSERT_EQ(fit(engine, observations{data}, "negative_binomial").fitted.family, "poisson");
  const quantile_estimate simple = of(observations{data}, "poisson", 0.999),
                          whole = of(observations{data}, "negative_binomial", 0.999);
  EXPECT_EQ(whole.value, simple.value);
  EXPECT_EQ(whole.lower, simple.lower);
  EXPECT_GT(whole.upper, simple.upper + 1);
}

TEST_F(Quantile, AFormulaGivesWhatItsBuiltInFamilyDoes) {
  const std::string& family = define(
      {"x^(shape - 1) * exp(-rate * x)", {{"shape", positive}, {"rate", positive}}, positive});
  const numbers data = kullback::sample({"gamma", {{"shape", 3}, {"rate", 2}}}, 25, 4);
  const quantile_estimate own = of(observations{data}, family, 0.99),
                          known = of(observations{data}, "gamma", 0.99);
  EXPECT_NEAR(own.value, known.value, 1e-5);
  EXPECT_NEAR(own.lower, known.lower, 1e-5);
  EXPECT_NEAR(own.upper, known.upper, 1e-5);
  EXPECT_THAT(fit(engine, observations{data}, family).covariance,
              ::testing::Pointwise(::testing::DoubleNear(1e-4),
                                   fit(engine, observations{data}, "gamma").covariance));
}

TEST_F(Quantile, WithoutALikelihoodThereIsNoInterval) {
  const sample data = calls();
  const quantile_estimate found = of(data, "poisson", 0.5, {.model = {"js"}});
  EXPECT_GT(found.value, 5);
  EXPECT_TRUE(std::isnan(found.lower) && std::isnan(found.upper));
  EXPECT_TRUE(fit(engine, data, "negative_binomial", {.model = {"js"}}).covariance.empty());
}

TEST_F(Quantile, BadRequestsAreRefused) {
  const sample data = calls();
  EXPECT_THAT([&] { of(data, "poisson", 99); }, IsRefusedWith("between 0 and 1", "99"));
  const numbers other{1, 2, 3}, p{0.5};
  EXPECT_THAT([&] { quantile(engine, observations{other}, {}, fit(engine, data, "poisson"), p); },
              IsRefusedWith("not what poisson was fitted to"));
  const fit_result before = fit(engine, observations{numbers{1, 2, 9}}, "poisson");
  EXPECT_THAT([&] { quantile(engine, observations{other}, {}, before, p); },
              IsRefusedWith("changed since"));
}

using Covariance = BackendTest;

TEST_F(Covariance, OfAGammaIsTheInverseOfItsInformation) {
  const numbers data = kullback::sample({"gamma", {{"shape", 3}, {"rate", 2}}}, 50, 5);
  const fit_result result = fit(engine, observations{data}, "gamma");
  const double shape = result.parameters["shape"], rate = result.parameters["rate"];
  double trigamma = 1 / (shape + 9999.5);
  for (int k = 0; k < 10'000; ++k) trigamma += 1 / ((shape + k) * (shape + k));
  const double unit = 1 / (50 * (shape * trigamma - 1));
  EXPECT_THAT(result.covariance,
              ::testing::Pointwise(
                  ::testing::DoubleNear(1e-5),
                  numbers{shape * unit, rate * unit, rate * unit, rate * rate * trigamma * unit}));
}

TEST_F(Covariance, FollowsTheListedParameters) {
  const numbers data = kullback::sample({"negative_binomial", {{"r", 2}, {"mean", 9}}}, 60, 6);
  // The mean is orthogonal to r, and p = r / (r + mean).
  const fit_result all = fit(engine, observations{data}, "negative_binomial");
  ASSERT_EQ(all.covariance.size(), 9);
  const double r = all.parameters["r"], p = all.parameters["p"];
  EXPECT_NEAR(all.covariance[2], 0, 1e-5);
  EXPECT_NEAR(all.covariance[1], all.covariance[0] * p * (1 - p) / r, 1e-6);
  EXPECT_NEAR(all.covariance[5], -all.covariance[8] * p * p / r, 1e-6);

  const fit_result held = fit(engine, observations{data}, "normal", {.fixed = {{"mu", 9}}});
  EXPECT_THAT(held.covariance,
              ::testing::ElementsAre(0, 0, 0, std::pow(held.standard_errors["sigma"], 2)));
}

using QuantileOfEach = EveryFamily;

TEST_P(QuantileOfEach, LiesWithinAnIntervalThatGrowsWithTheLevel) {
  if (slow_device()) GTEST_SKIP() << "each interval takes hundreds of rounds";
  const numbers data = kullback::sample(GetParam().as_model(), 80, 7), p{0.05, 0.99};
  fit_options options = GetParam().options();
  const fit_result result = fit(engine, observations{data}, GetParam().family, options);
  const auto usual = quantile(engine, observations{data}, options, result, p);
  options.confidence = 0.999;
  const auto wide = quantile(engine, observations{data}, options, result, p);
  for (int i = 0; i < 2; ++i) {
    const numbers ends{wide[i].lower, usual[i].lower, usual[i].value, usual[i].upper,
                       wide[i].upper};
    for (int k = 0; k < 4; ++k)
      EXPECT_TRUE(GetParam().discrete() ? ends[k] <= ends[k + 1] : ends[k] < ends[k + 1])
          << ::testing::PrintToString(ends);
    const double truth = quantile(GetParam().as_model(), p)[i];
    EXPECT_TRUE(wide[i].lower <= truth && truth <= wide[i].upper) << truth;
  }
}
INSTANTIATE_TEST_SUITE_P(Families, QuantileOfEach, ::testing::ValuesIn(examples()));

}  // namespace
}  // namespace kullback::testing
