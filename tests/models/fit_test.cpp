#include <random>

#include "tests/models/samples.hpp"

namespace kullback::testing {
namespace {

using ::testing::HasSubstr;
class Fit : public BackendTest {};

TEST_F(Fit, GivesTheCallCentresRateWithItsInference) {
  const fit_result result = fit(engine, calls(), "poisson");
  EXPECT_EQ(result.status, fit_status::converged);
  EXPECT_DOUBLE_EQ(result.parameters["lambda"], 10.71);
  EXPECT_NEAR(result.standard_errors["lambda"], 0.327261363439071, 1e-7);
  EXPECT_NEAR(result.divergence, 0.104787487790027, 1e-13);
  EXPECT_NEAR(result.bic, 2 * 260.0897966699344 + std::log(100), 1e-9);
  EXPECT_NEAR(result.upper["lambda"], 10.71 * std::exp(1.959963984540054 / std::sqrt(1071)), 1e-6);
  EXPECT_NEAR(result.lower["lambda"] * result.upper["lambda"], 10.71 * 10.71, 1e-9);
}

// The expected figures were worked with SciPy's distributions, pooling by the same rule.
TEST_F(Fit, TestsTheFitOverTheWholeSupport) {
  const auto expect = [&](const sample& data, const char* family, const fit_options& options,
                          double g, double freedom, double p) {
    const fit_result result = fit(engine, data, family, options);
    EXPECT_NEAR(result.g_statistic, g, 1e-6 * g) << family;
    EXPECT_EQ(result.degrees_of_freedom, freedom) << family;
    EXPECT_NEAR(result.p_value, p, 1e-5 * p) << family;
  };
  expect(calls(), "poisson", {}, 7.854026905, 8, 0.447857727);
  expect(read_sample("tests/golden/fits/data/weldon_dice.csv"), "binomial", {.fixed = {{"n", 12}}},
         8.18515597, 9, 0.5156001722);
  expect(read_sample("tests/golden/fits/data/rivers.csv"), "geometric", {}, 116.331236, 25,
         9.770713494e-14);
  const fit_result few = fit(engine, sample{{1, 2, 2, 3, 5, 1, 0, 2}, {}}, "poisson");
  EXPECT_TRUE(std::isnan(few.p_value));
}

// SciPy's minimum of G over the same ten cells. Ours takes its last step on trust.
TEST_F(Fit, RefitsContinuousObservationsOnTheCellsOfTheTest) {
  const fit_result result =
      fit(engine, read_sample("tests/golden/fits/data/rivers.csv"), "lognormal");
  EXPECT_NEAR(result.g_statistic, 24.321125, 0.01);
  EXPECT_EQ(result.degrees_of_freedom, 7);
  EXPECT_NEAR(result.p_value, 0.0010003, 1e-5);
}

TEST_F(Fit, MinimisesTheOtherMeasures) {
  const fit_result js = fit(engine, calls(), "poisson", {{"js"}});
  EXPECT_NEAR(js.parameters["lambda"], 10.5733731865513, 1e-7);
  EXPECT_NEAR(js.divergence, 0.0289808614124408, 1e-12);
  EXPECT_TRUE(std::isnan(js.standard_errors["lambda"]) && std::isnan(js.aic) &&
              std::isnan(js.p_value));
  const fit_result reverse = fit(engine, calls(), "poisson", {{"reverse_kl"}});
  EXPECT_NEAR(reverse.parameters["lambda"], 10.5710323077024, 1e-7);
  EXPECT_NEAR(reverse.divergence, 0.0750616798457617, 1e-12);
}

TEST_F(Fit, EscapesTheTrapsOfATwoModeTarget) {
  const numbers x = values_of(axis::parse("x=-10:10:0.05"));
  const numbers y =
      pdf(example{"normal_mixture",
                  {{"weight", 0.4}, {"mu1", -3}, {"sigma1", 1}, {"mu2", 3}, {"sigma2", 0.5}}}
              .as_model(),
          x);
  const auto expect = [&](const char* measure, double mu, double sigma, double divergence) {
    const fit_result result = fit(engine, density{x, y}, "normal", {{measure}});
    EXPECT_EQ(result.status, fit_status::converged) << measure;
    EXPECT_NEAR(result.parameters["mu"], mu, 1e-7) << measure;
    EXPECT_NEAR(result.parameters["sigma"], sigma, 1e-7) << measure;
    EXPECT_NEAR(result.divergence, divergence, 1e-11) << measure;
    EXPECT_TRUE(std::isnan(result.log_likelihood) && std::isnan(result.standard_errors["mu"]));
  };
  expect("kl", 0.599999999853, 3.03146691615, 0.852026691567);
  expect("reverse_kl", 2.99989196659, 0.500003622767, 0.510772939904);
  expect("js", 2.99984967188, 0.500097239578, 0.163878507561);
}

TEST_F(Fit, PrefersANormalToAnExponentialForAGammaCurve) {
  const numbers x = values_of(axis::parse("x=0:12:0.001"));
  const numbers y = pdf(example{"gamma", {{"shape", 3}, {"rate", 3}}}.as_model(), x);
  const std::string names[] = {"exponential", "normal"};
  const std::vector<fit_result> fits = rank(engine, density{x, y}, names).fits;
  ASSERT_EQ(fits.size(), 2);
  EXPECT_NEAR(fits[0].parameters["mu"], 1, 1e-6);
  EXPECT_NEAR(fits[0].parameters["sigma"], 0.57735, 1e-6);
  EXPECT_NEAR(fits[0].divergence, 0.120666, 1e-6);
  EXPECT_NEAR(fits[1].parameters["rate"], 1, 1e-6);
  EXPECT_NEAR(fits[1].divergence, 0.251034, 1e-6);
}

TEST_F(Fit, DoesNotDependOnScaleOrOffset) {
  const numbers base{1, 2, 2.5, 4, 7, 11};
  const auto moved = [&](double scale, double offset) {
    sample data;
    for (const double x : base) data.values.push_back(x * scale + offset);
    return data;
  };
  for (const double scale : {1., 1e6, 1e-6, 1e200}) {
    const fit_result result = fit(engine, moved(scale, 0), "gamma");
    EXPECT_NEAR(result.parameters["shape"], 1.8202209886308278, 1e-7);
    EXPECT_NEAR(result.parameters["rate"] * scale, 0.3971391247921806, 1e-7);
  }
  for (const char* family : {"logistic", "cauchy"}) {
    const fit_result near = fit(engine, moved(1, 0), family),
                     far = fit(engine, moved(1, 1e12), family);
    EXPECT_NEAR(far.parameters["location"] - 1e12, near.parameters["location"], 1e-4);
    EXPECT_NEAR(far.parameters["scale"], near.parameters["scale"], 1e-9);
    EXPECT_NEAR(far.standard_errors["location"], near.standard_errors["location"], 1e-6);
    EXPECT_NEAR(far.divergence, near.divergence, 1e-12);
  }
}

TEST_F(Fit, HoldsFixedParameters) {
  const fit_result result = fit(engine, sample{{1, 2, 6}, {}}, "normal", {.fixed = {{"mu", 0}}});
  EXPECT_EQ(result.parameters["mu"], 0);
  EXPECT_NEAR(result.parameters["sigma"], std::sqrt(41. / 3), 1e-7);
  EXPECT_TRUE(std::isnan(result.standard_errors["mu"]));
  EXPECT_NEAR(result.aic, 2 - 2 * result.log_likelihood, 1e-12);

  EXPECT_NEAR(fit(engine, calls(), "negative_binomial", {.fixed = {{"r", 5}}}).parameters["p"],
              5 / 15.71, 1e-8);
  EXPECT_NEAR(
      fit(engine, calls(), "negative_binomial", {.fixed = {{"mean", 10.71}}}).parameters["r"],
      845.986, 0.5);
  EXPECT_NEAR(fit(engine, calls(), "poisson", {.fixed = {{"lambda", 10}}}).divergence,
              0.129416284386729, 1e-13);
}

TEST_F(Fit, RefinesALargeSampleOnAllItsPoints) {
  std::mt19937_64 random(2);
  sample data{numbers(slow_device() ? 2000 : 50'000), {}};
  for (double& x : data.values) x = std::weibull_distribution<double>(1.4, 3)(random);
  const fit_result result = fit(engine, data, "weibull");
  // At the maximum, the mean of (x / scale)^shape is 1 and the shape's score is 0.
  double mean = 0, score = 0;
  for (const double x : data.values) {
    const double t = result.parameters["shape"] * std::log(x / result.parameters["scale"]);
    mean += std::exp(t) / static_cast<double>(data.values.size());
    score += (1 + t - t * std::exp(t)) / static_cast<double>(data.values.size());
  }
  EXPECT_NEAR(mean, 1, 1e-7);
  EXPECT_NEAR(score, 0, 1e-7);
}

TEST_F(Fit, OneLargeDataSetCanBeCancelled) {
  const sample data{values_of(axis::linear("x", 1, 2, 300'000)), {}};
  engine.options().progress = [](double) { return false; };
  EXPECT_THROW(fit(engine, data, "normal"), cancelled);
}

TEST_F(Fit, CanBeCancelledWithinOneSearchOnWideCells) {
  fit(engine, calls(), "poisson");
  if (engine.last_device() != "cpu") GTEST_SKIP() << "only the CPU asks within a search";
  // Only the calling thread asks, so it must not leave the searches to others.
  engine.options().threads = 1;
  // More than there are searches, but fewer than their rounds.
  int calls_left = 150;
  engine.options().progress = [&](double) { return --calls_left > 0; };
  const sample data{{2e4, 5e4, 7e4}, {}};
  EXPECT_THROW(fit(engine, data, "beta_binomial", {.model = {"reverse_kl"}, .fixed = {{"n", 1e5}}}),
               cancelled);
}

TEST_F(Fit, ABatchEqualsItsDataSetsAndSurvivesBadOnes) {
  const sample spread{{0, 1, 2, 5, 9}, {9, 5, 3, 2, 1}}, tight{{2, 3, 4}, {3, 10, 3}};
  const sample constant{{4}, {20}}, empty{{1, 2}, {0, 0}};
  const std::vector<data_set> batch{spread, constant, tight, empty, spread};
  const std::vector<fit_result> fits = fit(engine, batch, "negative_binomial");
  EXPECT_NEAR(fits[0].parameters["r"], fit(reference, spread, "negative_binomial").parameters["r"],
              1e-7);
  EXPECT_EQ(fits[4].parameters["r"], fits[0].parameters["r"]);
  EXPECT_EQ(fits[1].status, fit_status::failed);
  EXPECT_THAT(fits[1].message, HasSubstr("constant"));
  EXPECT_EQ(fits[2].status, fit_status::boundary);
  EXPECT_THAT(fits[3].message, HasSubstr("every count is 0"));
}

TEST_F(Fit, ABatchRunsInTilesUnderAMemoryLimit) {
  std::vector<sample> samples;
  samples.reserve(150);
  for (int mean = 1; mean <= 150; ++mean) samples.push_back({{mean - 1., mean + 1.}, {1, 1}});
  engine.options().memory_limit = 160'000;
  const auto fits = fit(engine, std::vector<data_set>(samples.begin(), samples.end()), "poisson");
  for (int mean = 1; mean <= 150; ++mean) {
    EXPECT_NEAR(fits[mean - 1].standard_errors["lambda"], std::sqrt(mean / 2.), 1e-5);
  }
}

TEST_F(Fit, RanksAndSaysWhatItSkipped) {
  const ranking result = rank(engine, read_sample("tests/golden/fits/data/federalist_may.csv"));
  std::vector<std::string_view> order, skipped;
  for (const fit_result& each : result.fits) order.push_back(each.family);
  for (const skipped_family& each : result.skipped) skipped.push_back(each.family);
  EXPECT_THAT(order, ::testing::ElementsAre("geometric", "negative_binomial",
                                            "zero_inflated_poisson", "poisson"));
  ASSERT_THAT(skipped, ::testing::ElementsAre("binomial", "beta_binomial", "logseries", "zeta"));
  EXPECT_THAT(result.skipped[0].reason, HasSubstr("needs n"));
  EXPECT_THAT(result.skipped[2].reason, HasSubstr("support"));

  const std::string mixed[] = {"poisson", "normal"};
  EXPECT_THAT(
      [&] {
        rank(engine, sample{{1.5, 2, 4}, {}}, mixed);
      },
      IsRefusedWith("cannot be ranked together"));
  EXPECT_THAT([&] { rank(engine, calls(), {}, {.fixed = {{"nn", 3}}}); }, IsRefusedWith("'nn'"));
}

}  // namespace
}  // namespace kullback::testing
