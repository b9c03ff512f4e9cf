#include "tests/models/samples.hpp"

namespace kullback::testing {
namespace {

using ::testing::HasSubstr;

class FitEdges : public BackendTest {
 protected:
  auto fitting(const sample& data, const std::string& family, const fit_options& options = {}) {
    return [=, this] { fit(engine, data, family, options); };
  }
};

TEST_F(FitEdges, AnUnderdispersedNegativeBinomialIsAPoisson) {
  const fit_result result = fit(engine, sample{{2, 3, 4}, {3, 10, 3}}, "negative_binomial");
  EXPECT_EQ(result.status, fit_status::boundary);
  EXPECT_THAT(result.message, HasSubstr("Poisson"));
  EXPECT_EQ(result.parameters["r"], inf);
  EXPECT_EQ(result.parameters["mean"], 3);
  EXPECT_EQ(result.fitted.family, "poisson");
  EXPECT_NEAR(result.divergence, 0.6283695609404732, 1e-13);
}

TEST_F(FitEdges, ALomaxOrABurrEndsAtTheFamilyThatItTendsTo) {
  const sample even{{1, 2, 3, 4, 5, 6, 7, 8}, {}};
  const sample steep{{1, 1.05, 1.1, 1.2, 1.4, 1.7, 2.5, 6}, {}};
  EXPECT_EQ(fit(engine, even, "lomax").fitted.family, "exponential");
  EXPECT_EQ(fit(engine, even, "burr").fitted.family, "weibull");
  EXPECT_EQ(fit(engine, steep, "burr").fitted.family, "pareto");
}

TEST_F(FitEdges, AnEndThatClosesOnAnObservationIsNoMaximum) {
  for (const sample& data :
       {sample{{1, 6, 8, 9, 9.6, 9.9, 10}, {}}, sample{{1, 1.001, 1.03, 2, 50, 4e3, 1e7}, {}}}) {
    EXPECT_THAT(fitting(data, "gev"),
                ::testing::ThrowsMessage<invalid_input>(HasSubstr("has no maximum")));
  }
}

TEST_F(FitEdges, ALaplaceFindsTheBestOfItsKinks) {
  const numbers all{-3, -1.2, -0.5, -0.1, 0, 0.15, 0.3, 0.7, 0.8, 1.1, 1.6, 1.9, 2.4, 3.5, 6};
  const fit_result plain = fit(engine, observations{all}, "laplace");
  EXPECT_EQ(plain.parameters["location"], 0.7);
  EXPECT_NEAR(plain.standard_errors["location"], plain.parameters["scale"] / std::sqrt(15), 1e-9);

  const auto expect_best = [&](const data_set& data, const model_options& options) {
    const fit_result found = fit(engine, data, "laplace", {options});
    const grid kinks{{"location", all}, axis::logarithmic("scale", 0.5, 5, 300)};
    EXPECT_EQ(found.status, fit_status::converged);
    EXPECT_LE(found.divergence,
              sweep(engine, data, "laplace", kinks, {options}).divergence + 1e-12);
  };
  expect_best(observations{std::span(all).subspan(2)}, {.truncate = range{-0.6, inf}});
  numbers upper = all;
  upper[1] = upper[3] = upper[4] = upper[12] = inf;
  expect_best(censored{all, upper}, {});
}

// As the data tightens, its logarithms follow one Gumbel or logistic law ever more closely.
TEST_F(FitEdges, AScaleIsFoundWithinTightData) {
  const auto about = [](double offset) {
    sample data{{0, 1, 3, 3.5, 4, 4.25, 5, 5.5, 7, 12}, {}};
    for (double& x : data.values) x += offset;
    return data;
  };
  for (const char* family : {"weibull", "loglogistic"}) {
    const fit_result loose = fit(engine, about(1e5), family);
    for (const double offset : {1e7, 1e8, 1.7e9}) {
      const fit_result tight = fit(engine, about(offset), family);
      ASSERT_EQ(tight.status, fit_status::converged) << family << " at " << offset;
      EXPECT_NEAR(tight.divergence, loose.divergence, 1e-4);
      EXPECT_NEAR(tight.parameters["scale"] - offset, loose.parameters["scale"] - 1e5, 1e-3);
      EXPECT_NEAR(tight.parameters["shape"] / offset, loose.parameters["shape"] / 1e5, 1e-3);
    }
  }
}

TEST_F(FitEdges, ACauchyClosesOnAValueThatMostObservationsShare) {
  for (const double other : {4e-5, 7e-5, 9e-5, 1.1e-4, 1.3e-4, 1.7e-4, 2e-4}) {
    const fit_result result = fit(engine, sample{{1e-4, 1e-4, other}, {}}, "cauchy");
    EXPECT_EQ(result.status, fit_status::boundary) << other;
    EXPECT_EQ(result.parameters["location"], 1e-4);
    EXPECT_EQ(result.parameters["scale"], 0);
  }
}

// Each has a local minimum that is nearly as good, and a candidate that beats it.
TEST_F(FitEdges, JsOnAFewObservationsFindsTheDeepestBasin) {
  const auto check = [&](const numbers& values, const char* family, const grid& better,
                         std::optional<range> truncate = {}) {
    const model_options options{.measure = "js", .truncate = truncate};
    EXPECT_LE(fit(engine, observations{values}, family, {options}).divergence,
              sweep(engine, observations{values}, family, better, {options}).divergence + 1e-9)
        << family;
  };
  check({1778.6, 6.7, 9139.4, 96.8, 0.0039, 1023, 1074.8, 20.2}, "lognormal",
        {{"mu", numbers{3}}, {"sigma", numbers{2.39}}});
  check({665.79, 10.91, 4.562, 16.79, 72.45, 37.27, 43.03, 101.44}, "loglogistic",
        {{"shape", numbers{1.8856}}, {"scale", numbers{37.6}}}, range{4.106, 732.36});
  const numbers high{198, 206, 205, 198, 206, 205, 220, 215};
  check(high, "logseries", {{"p", numbers{0.001}}}, range{198, inf});
  check(high, "geometric", {{"p", numbers{0.999}}}, range{198, 242});
  check({352, 0,   142, 396, 7,   27, 97, 17,  77,  79, 268, 373,  151, 49,  119,
         533, 361, 175, 219, 112, 0,  85, 184, 260, 92, 309, 1191, 4,   269, 9},
        "poisson", {{"lambda", numbers{0}}});
}

TEST_F(FitEdges, AnUnderdispersedBetaBinomialIsABinomial) {
  const fit_result result =
      fit(engine, sample{{2, 3, 4}, {3, 10, 3}}, "beta_binomial", {.fixed = {{"n", 10}}});
  EXPECT_EQ(result.status, fit_status::boundary);
  EXPECT_EQ(result.parameters["alpha"], inf);
  EXPECT_DOUBLE_EQ(result.fitted.parameters["p"], 0.3);
}

TEST_F(FitEdges, AParameterAtTheEndOfItsDomainIsABoundary) {
  const fit_result zeros = fit(engine, sample{{0, 0, 0}, {}}, "poisson");
  EXPECT_EQ(zeros.status, fit_status::boundary);
  EXPECT_EQ(zeros.parameters["lambda"], 0);

  const numbers edges{0, 1, 2}, halves{5, 5};
  const fit_result point = fit(engine, bins{edges, halves}, "normal");
  EXPECT_EQ(point.status, fit_status::boundary);
  EXPECT_EQ(point.parameters["sigma"], 0);

  const fit_result tied = fit(engine, sample{{1, 2, 9}, {1, 10, 1}}, "cauchy");
  EXPECT_EQ(tied.status, fit_status::boundary);
  EXPECT_EQ(tied.parameters["scale"], 0);

  const fit_result flat =
      fit(engine, sample{{0.1, 0.5, 0.8, 0.9}, {}}, "exponential", {{.truncate = range{0, 1}}});
  EXPECT_EQ(flat.status, fit_status::boundary);
  EXPECT_EQ(flat.parameters["rate"], 0);
}

TEST_F(FitEdges, AModelWithinOneBinIsNotDetermined) {
  const numbers edges{1, 2, 3, 4, 5, 6, 7}, weights{28, 1, 0, 0, 0, 1};
  for (const char* family : {"normal", "lognormal", "cauchy"}) {
    const fit_result result = fit(engine, bins{edges, weights}, family, {{"js"}});
    EXPECT_EQ(result.status, fit_status::boundary) << family;
    EXPECT_THAT(result.message, HasSubstr("wholly between 1 and")) << family;
  }
}

TEST_F(FitEdges, AZeroTruncatedNegativeBinomialCanTendToALogSeries) {
  const sample data{{1, 2, 3, 8, 40}, {60, 8, 3, 2, 1}};
  const fit_result result = fit(engine, data, "negative_binomial", {{.truncate = range{1, inf}}});
  const fit_result limit = fit(engine, data, "logseries");
  EXPECT_EQ(result.status, fit_status::boundary);
  EXPECT_EQ(result.parameters["r"], 0);
  EXPECT_NEAR(result.parameters["p"], 1 - limit.parameters["p"], 1e-6);
  EXPECT_NEAR(result.divergence, limit.divergence, 1e-10);
}

TEST_F(FitEdges, AParetoStartsAtTheLeastObservationOrEdge) {
  const fit_result raw = fit(engine, sample{{4, 2, 8}, {}}, "pareto");
  EXPECT_EQ(raw.parameters["minimum"], 2);
  EXPECT_DOUBLE_EQ(raw.parameters["shape"], 1 / std::numbers::ln2);
  EXPECT_NEAR(raw.standard_errors["shape"], raw.parameters["shape"] / std::sqrt(3), 1e-6);
  EXPECT_TRUE(std::isnan(raw.standard_errors["minimum"]));

  // More lies in the first bin than the later ones imply, so the optimum is on the kink at its
  // edge.
  const numbers edges{1, 2, 4, 8, inf}, weights{90, 5, 3, 2};
  const fit_result binned = fit(engine, bins{edges, weights}, "pareto");
  const fit_result pinned =
      fit(engine, bins{edges, weights}, "pareto", {.fixed = {{"minimum", 1}}});
  EXPECT_EQ(binned.status, fit_status::converged) << binned.message;
  EXPECT_NEAR(binned.divergence, pinned.divergence, 1e-11);
  EXPECT_NEAR(binned.standard_errors["shape"], pinned.standard_errors["shape"], 1e-4);
}

TEST_F(FitEdges, AMixtureDoesNotCollapseOntoAPoint) {
  const sample data{{0, 1, 2, 3, 4, 5, 6, 7, 30}, {1, 1, 2, 25, 3, 2, 1, 1, 1}};
  const fit_result result = fit(engine, data, "normal_mixture");
  EXPECT_GT(std::min(result.parameters["sigma1"], result.parameters["sigma2"]), 0.3);
  EXPECT_LE(result.parameters["mu1"], result.parameters["mu2"]);
  EXPECT_LE(result.divergence, fit(engine, data, "normal").divergence);
}

TEST_F(FitEdges, DataOutsideTheSupportIsRefused) {
  EXPECT_THAT(fitting({{0, 0.5, 1.25, 3}, {}}, "lognormal"),
              IsRefusedWith("observation 0 is zero", "support"));
  for (const char* family : {"gamma", "weibull"}) {
    EXPECT_THAT(fitting({{0, 0, 1, 2, 6}, {}}, family), IsRefusedWith("zero", "unbounded"));
    EXPECT_THAT(fitting({{4.5, 4.5, 4.5, 4.5}, {}}, family),
                IsRefusedWith("equal", "no finite optimum"));
  }
  EXPECT_THAT(fitting({{1, -1}, {}}, "exponential", {{"js"}}),
              IsRefusedWith("observation 1", "support"));
  EXPECT_THAT(fitting(calls(), "binomial", {.fixed = {{"n", 12}}}),
              IsRefusedWith("outcome 19", "n = 12"));
  EXPECT_THAT(fitting(calls(), "pareto", {.fixed = {{"minimum", 5}}}),
              IsRefusedWith("outcome 4", "impossible"));
}

TEST_F(FitEdges, BadOptionsAreRefused) {
  EXPECT_THAT(fitting(calls(), "binomial"), IsRefusedWith("needs n"));
  EXPECT_THAT(fitting(calls(), "poisson", {.fixed = {{"lambda", -1}}}),
              IsRefusedWith("fixed at -1"));
  EXPECT_THAT(fitting(calls(), "poisson", {.confidence = 95}), IsRefusedWith("confidence"));
  EXPECT_THAT(fitting(calls(), "poisson", {{.truncate = range{9, 2}}}), IsRefusedWith("empty"));
}

TEST_F(FitEdges, WeightsGiveAFitButNoInference) {
  const fit_result result = fit(engine, sample{{0, 1, 2}, {0.25, 0.5, 0.25}}, "poisson");
  EXPECT_EQ(result.parameters["lambda"], 1);
  EXPECT_TRUE(std::isnan(result.standard_errors["lambda"]) && std::isnan(result.aic) &&
              std::isnan(result.degrees_of_freedom));
}

}  // namespace
}  // namespace kullback::testing
