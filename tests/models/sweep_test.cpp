#include <algorithm>
#include <random>

#include "tests/models/samples.hpp"

namespace kullback::testing {
namespace {

class Sweep : public BackendTest {};

TEST_F(Sweep, FindsTheCallCentresRate) {
  const sample data = calls();
  const grid lambda{axis::parse("lambda=4:16:0.1")};
  const sweep_result result = sweep(engine, data, "poisson", lambda);
  EXPECT_EQ(result.candidates, 121);
  EXPECT_EQ(result.best_index, 67);
  EXPECT_EQ(result.best.parameters["lambda"], 10.7);
  EXPECT_NEAR(result.divergence, 0.104792159232172, 1e-14);
  EXPECT_FALSE(result.on_edge);
  EXPECT_THAT(std::string(engine.last_device()), ::testing::StartsWith(test_device()));

  const verification report = verify_sweep(engine, data, "poisson", lambda, {}, result);
  EXPECT_EQ(report.checked, 121);
  EXPECT_TRUE(report.passed());
}

TEST_F(Sweep, GivesTheKnownValueOfEachMeasure) {
  const sample data = calls();
  const grid ten{{"lambda", {10}}};
  EXPECT_NEAR(sweep(engine, data, "poisson", ten).divergence, 0.129416284386729, 1e-13);
  EXPECT_NEAR(sweep(engine, data, "poisson", ten, {{"js"}}).divergence, 0.0326807951251108, 1e-13);
  const sweep_result reverse = sweep(engine, data, "poisson", ten, {{"reverse_kl"}});
  EXPECT_NEAR(reverse.divergence, 0.0905549180493296, 1e-13);
  EXPECT_THAT(std::string(reverse.note), ::testing::HasSubstr("tail"));
  EXPECT_NEAR(sweep(engine, data, "poisson", ten, {{"kl", 2}}).divergence,
              0.129416284386729 / std::numbers::ln2, 1e-13);
}

TEST_F(Sweep, HoldsAtHugeCounts) {
  const sample data{{999999000000, 1000000000000, 1000001000000}, {1, 2, 1}};
  const grid lambda{axis::parse("lambda=999999960000:1000000040000:20000")};
  EXPECT_TRUE(WithinBound(divergences(engine, data, "poisson", lambda),
                          {13.945528320350363, 13.944928320331696, 13.944728320329029,
                           13.944928320326362, 13.945528320307696}));
  EXPECT_EQ(sweep(engine, data, "poisson", lambda).best_index, 2);
}

TEST_F(Sweep, HoldsNearTheNegativeBinomialsPoissonLimit) {
  const sample data{{0, 1, 2, 3, 4, 5, 6}, {9, 12, 11, 8, 5, 3, 2}};
  const grid pairs{{"mean", numbers(6, 2.125)}, {"r", {1, 10, 1e4, 1e10, 1e15, 1e17}}};
  EXPECT_TRUE(WithinBound(divergences(engine, data, "negative_binomial", pairs, {.paired = true}),
                          {0.14401452980533583, 0.02739329752788949, 0.04413756821968516,
                           0.04416708277367176, 0.044167082803202716, 0.044167082803203014}));
  const sweep_result result = sweep(engine, data, "negative_binomial", pairs, {.paired = true});
  EXPECT_EQ(result.best_index, 1);
  EXPECT_EQ(result.best.parameters["mean"], 2.125);
  EXPECT_FALSE(result.on_edge);
}

TEST_F(Sweep, SaysWhenTheBestIsOnTheEdge) {
  const sample data{{7, 8, 9, 10, 11}, {1, 3, 4, 3, 1}};
  const grid lambda{axis::parse("lambda=1:5:1")};
  EXPECT_TRUE(WithinBound(divergences(engine, data, "poisson", lambda),
                          {12.389983077813307, 7.1516584527738, 4.50247247980032, 2.913333827734292,
                           1.9050418659064043}));
  EXPECT_TRUE(sweep(engine, data, "poisson", lambda).on_edge);
  EXPECT_TRUE(sweep(engine, data, "poisson", {{"lambda", {1, 5, 3}}}).on_edge);
  EXPECT_FALSE(sweep(engine, data, "poisson", {{"lambda", {9, 5, 20}}}).on_edge);
}

TEST_F(Sweep, DoesNotRenormaliseUnlessAsked) {
  const sample data{{0, 1, 2}, {3, 4, 3}};
  const grid lambda{axis::parse("lambda=0.75:1.5:0.25")};
  EXPECT_TRUE(WithinBound(
      divergences(engine, data, "poisson", lambda),
      {0.1567262512745409, 0.11904417882275997, 0.1459006275085502, 0.2135790707145956}));
  EXPECT_EQ(sweep(engine, data, "poisson", lambda, {{.truncate = range{0, 2}}}).best_index, 3);
}

TEST_F(Sweep, KeepsTheMassOfBinsFarInTheTail) {
  const numbers edges{-1, 0, 1, 9, 10}, weights{40, 45, 14, 1};
  EXPECT_TRUE(WithinBound(
      divergences(engine, bins{edges, weights}, "normal", {{"sigma", {0.2, 1, 2, 4}}, {"mu", {0}}}),
      {11.823384050561973, 0.560505916657129, 0.6493865117765275, 1.1044080874090905}));
}

TEST_F(Sweep, OrdersAProductAsItsAxesWereGiven) {
  const sample data = calls();
  const numbers p{0.2, 0.3, 0.5, 0.6, 0.7}, r{3, 10, 20};
  const numbers all = divergences(engine, data, "negative_binomial", {{"p", p}, {"r", r}});
  numbers each;
  for (int i = 0; i < 15; ++i)
    each.push_back(
        sweep(reference, data, "negative_binomial", {{"r", {r[i % 3]}}, {"p", {p[i / 3]}}})
            .divergence);
  EXPECT_TRUE(WithinBound(all, each));
}

TEST_F(Sweep, TiesGoToTheLowerIndex) {
  numbers lambda(700, 3);
  lambda[130] = lambda[131] = lambda[650] = 10.5;
  for (const char* measure : {"kl", "js", "reverse_kl"}) {
    EXPECT_EQ(sweep(engine, calls(), "poisson", {{"lambda", lambda}}, {{measure}}).best_index, 130);
  }
}

TEST_F(Sweep, ACandidateThatMissesAnOutcomeScoresInfinity) {
  const numbers all =
      divergences(engine, calls(), "binomial", {{"n", {18, 19}}, {"p", {0, 0.5, 1}}});
  EXPECT_THAT(all, ::testing::ElementsAre(inf, inf, inf, inf, ::testing::Lt(1), inf));
}

TEST_F(Sweep, CountsInAnyOrderEqualTheirObservations) {
  const sample raw{{3, 0, 3, 1, 900, 3, -0.}, {}}, table{{900, 3, 5, 0, 1, 3}, {1, 2, 0, 2, 1, 1}};
  const grid p{axis::parse("p=0.01:0.5/7")};
  EXPECT_EQ(divergences(engine, raw, "geometric", p), divergences(engine, table, "geometric", p));
}

TEST_F(Sweep, TabulatesSmoothClusteredAndHeavyTailedObservations) {
  std::mt19937_64 random(4);
  const int count = slow_device() ? 1500 : 50'000;
  for (const double power : {1., 9., -3.}) {
    sample data{numbers(count), {}};
    for (double& x : data.values)
      x = std::pow(std::uniform_real_distribution<double>(-1, 1)(random), power);
    std::fill_n(data.values.begin(), count / 10, 0.25);
    const grid one{{"location", {0}}, {"scale", {1}}};
    EXPECT_TRUE(WithinBound(divergences(engine, data, "cauchy", one),
                            divergences(reference, data, "cauchy", one)));
  }
}

// With a reach of 1 the estimate is the mean of log(x[hi] - x[lo]) - psi(hi - lo), plus psi(4).
TEST_F(Sweep, EstimatesEntropyFromSpacingsWithTiesSpread) {
  const auto entropy = [&](const sample& data) {
    const sweep_result result = sweep(engine, data, "exponential", {{"rate", {1}}});
    EXPECT_THAT(std::string(result.note), ::testing::HasSubstr("estimate"));
    return (data.values[0] + data.values[1] + data.values[2]) / 3 - result.divergence;
  };
  EXPECT_NEAR(entropy({{1, 2, 5}, {}}), (std::log(1 * 4 * 3) - 1) / 3 + 11. / 6, 1e-13);
  // The tied values spread to 0 and 2.
  EXPECT_NEAR(entropy({{1, 1, 5}, {}}), (std::log(2 * 5 * 3) - 1) / 3 + 11. / 6, 1e-13);
}

TEST_F(Sweep, EmptyBinsJoinTheNearestAndTheLowerOnATie) {
  const numbers edges{0, 1, 2, 3, 4, 5, 6}, sparse{4, 0, 0, 0, 2, 0};
  const numbers joined_edges{-inf, 0, 3, 5, inf}, joined{0.5, 4, 2, 0.5};
  const grid one{{"mu", {2}}, {"sigma", {1.5}}};
  EXPECT_TRUE(WithinBound(
      divergences(engine, bins{edges, sparse}, "normal", one, {{"reverse_kl"}}),
      divergences(reference, bins{joined_edges, joined}, "normal", one, {{"reverse_kl"}})));
}

TEST_F(Sweep, ATailThatTheTrialsCannotReachIsNoCell) {
  const sample data{{0, 1, 2}, {1, 2, 1}};
  const numbers all =
      divergences(engine, data, "binomial", {{"n", {2, 3}}, {"p", {0.5}}}, {{"reverse_kl"}});
  EXPECT_TRUE(WithinBound(
      all, {0, std::log(4.5 / 8) + (3 * std::log(1.5) + 3 * std::log(3) + std::log(2)) / 8}));
}

TEST_F(Sweep, ABatchEqualsItsDataSetsAndSurvivesABadOne) {
  const sample first = calls(), empty{{1, 2}, {0, 0}}, last{{0, 4, 9}, {5, 2, 1}};
  const std::vector<data_set> batch{empty, first, empty, last};
  const grid axes{axis::parse("r=1:9:2"), axis::parse("mean=2:12:5")};
  for (const char* measure : {"kl", "js"}) {
    numbers all(4 * 15);
    const auto results = sweep(engine, batch, "negative_binomial", axes, {{measure}, false, all});
    for (const int set : {1, 3}) {
      const numbers alone =
          divergences(reference, batch[set], "negative_binomial", axes, {{measure}});
      EXPECT_TRUE(WithinBound({&all[15 * set], &all[15 * set] + 15}, alone));
      EXPECT_EQ(results[set].best_index,
                std::min_element(alone.begin(), alone.end()) - alone.begin());
    }
    EXPECT_THAT(results[2].error, ::testing::HasSubstr("every count is 0"));
    EXPECT_TRUE(std::isnan(all[0]) && std::isnan(all[44]));
  }
}

sample many_outcomes(int count) {
  std::mt19937_64 random(3);
  sample data;
  for (int k = 0; k < count; ++k) {
    data.values.push_back(k);
    data.weights.push_back(static_cast<double>(random() % 9));
  }
  return data;
}

TEST_F(Sweep, FewCandidatesOverManyOutcomesMatchTheReference) {
  const sample data = many_outcomes(9001);
  const grid axes{{"r", {0.7, 3}}, {"mean", {4000}}};
  for (const char* measure : {"kl", "js"}) {
    EXPECT_TRUE(WithinBound(divergences(engine, data, "negative_binomial", axes, {{measure}}),
                            divergences(reference, data, "negative_binomial", axes, {{measure}})));
  }
}

TEST_F(Sweep, GivesTheSameBitsWithAnyThreadsOrOrder) {
  const int scale = slow_device() ? 1 : 40;
  for (const auto& [outcomes, candidates] :
       {std::pair(1500 * scale, 3), std::pair(30, 150 * scale)}) {
    const sample data = many_outcomes(outcomes);
    const grid axes{axis::linear("r", 1, 5, candidates), {"mean", {outcomes / 2.}}};
    engine.options().threads = 1;
    const numbers serial = divergences(engine, data, "negative_binomial", axes, {{"js"}});
    engine.options().threads = 5;
    setenv("GPUSIM_ORDER", "7", 1);
    EXPECT_EQ(divergences(engine, data, "negative_binomial", axes, {{"js"}}), serial);
    unsetenv("GPUSIM_ORDER");
  }
}

TEST_F(Sweep, ScoresBinsBillionsOfDeviationsOut) {
  const numbers edges{0, 1, 2, 3}, weights{1, 2, 1};
  const grid far{{"mu", {-1e10, 1e12}}, {"sigma", {1, 1e-3}}};
  const numbers found = divergences(engine, bins{edges, weights}, "normal", far);
  EXPECT_NEAR(found[0], 0.5e20 + 1e10, 1e6);
  EXPECT_TRUE(WithinBound(found, divergences(reference, bins{edges, weights}, "normal", far)));
}

// The mean of these values is no double, and what rounding takes from it matters.
TEST_F(Sweep, ATightGammaSeesTheLastDigitsOfTheMean) {
  const numbers values{1e8, 1e8 + 1, 1e8 + 3};
  const grid near{{"shape", {1e16}}, {"rate", {1e8 - 3, 1e8 - 1, 1e8 + 2}}};
  EXPECT_TRUE(WithinBound(divergences(engine, observations{values}, "gamma", near),
                          divergences(reference, observations{values}, "gamma", near)));
}

TEST_F(Sweep, ALongGridIsSearchedWithoutBeingKept) {
  // On a GPU this spans two tiles, with the best in the second.
  const std::int64_t count = test_device() == "reference" ? 2001 : 4'400'001;
  const sample data = calls();
  const grid p{axis::linear("p", 0.01, 0.087, count)};
  const sweep_result result = sweep(engine, data, "geometric", p);
  EXPECT_NEAR(result.best.parameters["p"], 1 / 11.71, 0.077 / static_cast<double>(count));
}

TEST_F(Sweep, VerificationSamplesALargeJobAndCatchesAWrongAnswer) {
  const sample data = many_outcomes(20'000);
  const grid p{axis::logarithmic("p", 1e-6, 1e-2, test_device() == "reference" ? 80 : 200'000)};
  sweep_result result = sweep(engine, data, "geometric", p);
  const verification report = verify_sweep(engine, data, "geometric", p, {}, result);
  EXPECT_TRUE(report.passed());
  EXPECT_LT(report.checked, report.total);

  const sample small = calls();
  const grid lambda{axis::parse("lambda=4:16:1")};
  result = sweep(engine, small, "poisson", lambda);
  result.divergence -= 1e-9;
  EXPECT_FALSE(verify_sweep(engine, small, "poisson", lambda, {}, result).passed());
  result.best_index = 0;
  result.divergence = sweep(engine, small, "poisson", {{"lambda", {4}}}).divergence;
  EXPECT_FALSE(verify_sweep(engine, small, "poisson", lambda, {}, result).passed());
}

TEST_F(Sweep, RunsInTilesUnderAMemoryLimit) {
  const grid axes{axis::linear("r", 1, 50, 9),
                  axis::linear("mean", 5, 15, test_device() == "reference" ? 9 : 3001)};
  const numbers whole = divergences(engine, calls(), "negative_binomial", axes);
  engine.options().memory_limit = 150'000;
  EXPECT_EQ(divergences(engine, calls(), "negative_binomial", axes), whole);
}

TEST_F(Sweep, CanBeCancelledAndRunAgain) {
  engine.options() = {.threads = 1, .progress = [](double) { return false; }};
  EXPECT_THROW(sweep(engine, calls(), "geometric", {axis::linear("p", 0.01, 0.9, 1'000'000'000)}),
               cancelled);
  engine.options().progress = {};
  EXPECT_EQ(sweep(engine, calls(), "poisson", {axis::parse("lambda=4:16:0.1")}).best_index, 67);
}

}  // namespace
}  // namespace kullback::testing
