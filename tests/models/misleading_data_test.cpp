#include <random>

#include "tests/models/samples.hpp"

// Data on which the obvious arithmetic gives a confident wrong answer.

namespace kullback::testing {
namespace {

using ::testing::HasSubstr;

class MisleadingData : public BackendTest {
 protected:
  template <class Distribution>
  numbers draws(int count, Distribution law) {
    numbers values(count);
    for (double& value : values) value = static_cast<double>(law(random_));
    return values;
  }

 private:
  std::mt19937_64 random_{3};
};

TEST_F(MisleadingData, OneOutlierHardlyMovesARobustFit) {
  numbers values = draws(200, std::normal_distribution(10., 1.));
  values.push_back(1e4);
  for (const char* measure : {"js", "reverse_kl"}) {
    const fit_result found = fit(engine, observations{values}, "normal", {.model = {measure}});
    EXPECT_NEAR(found.parameters["mu"], 10, 0.25) << measure;
    EXPECT_NEAR(found.parameters["sigma"], 1, 0.2) << measure;
  }
}

TEST_F(MisleadingData, EqualWeightsChangeNothing) {
  numbers values = draws(600, std::normal_distribution());
  for (const bool with_ties : {false, true}) {
    if (with_ties) values.insert(values.end(), 40, values[7]);
    const double plain = fit(engine, observations{values}, "normal").divergence;
    for (const double weight : {0.5, 1e-3, 7.3, 3.}) {
      EXPECT_NEAR(fit(engine, counts{values, numbers(values.size(), weight)}, "normal").divergence,
                  plain, 1e-12)
          << weight;
    }
  }
}

TEST_F(MisleadingData, UnequalWeightsLeaveATrueModelNearZero) {
  const numbers values = draws(600, std::normal_distribution());
  const numbers weights = draws(600, std::uniform_real_distribution(0.5, 1.5));
  EXPECT_NEAR(fit(engine, counts{values, weights}, "normal").divergence, 0, 0.03);
}

TEST_F(MisleadingData, ATruncatedNormalWithNoOptimumNamesItsLimit) {
  // The spread exceeds the mean, as no truncated normal's does.
  numbers values = draws(60, std::gamma_distribution(0.6, 1.));
  const fit_result normal =
      fit(engine, observations{values}, "normal", {.model = {.truncate = range{0, inf}}});
  EXPECT_EQ(normal.status, fit_status::boundary);
  EXPECT_EQ(normal.parameters["mu"], -inf);
  EXPECT_THAT(normal.message, HasSubstr("tends to an exponential"));
  EXPECT_NEAR(normal.log_likelihood,
              fit(engine, observations{values}, "exponential").log_likelihood, 1e-6);

  for (double& value : values) value = std::exp(value);
  const fit_result lognormal =
      fit(engine, observations{values}, "lognormal", {.model = {.truncate = range{1, 1e3}}});
  EXPECT_EQ(lognormal.status, fit_status::boundary);
  EXPECT_THAT(lognormal.message, HasSubstr("tends to a power law"));
}

TEST_F(MisleadingData, ARidgeThatLeavesTheGridIsOnItsEdge) {
  const numbers values = draws(300, std::gamma_distribution(60., 1. / 6));
  const auto best_on = [&](const char* shapes) {
    return sweep(engine, observations{values}, "gamma",
                 {axis::parse(shapes), axis::parse("rate=1:12:1")});
  };
  const sweep_result beyond = best_on("shape=5:35:1");
  EXPECT_LT(beyond.best.parameters["shape"], 35);
  EXPECT_LT(beyond.best.parameters["rate"], 12);
  EXPECT_TRUE(beyond.on_edge);
  EXPECT_FALSE(best_on("shape=5:100:1").on_edge);
}

TEST_F(MisleadingData, BinsThatCoverAWindowAreWarnedOf) {
  const numbers edges{9, 9.5, 10, 10.5, 11}, seen{150, 191, 191, 150};
  EXPECT_THAT(fit(engine, bins{edges, seen}, "normal").warning,
              ::testing::AllOf(HasSubstr("34 observations outside"), HasSubstr("truncate")));
  EXPECT_EQ(fit(engine, bins{edges, seen}, "normal", {.model = {.truncate = range{9, 11}}}).warning,
            "");
  EXPECT_EQ(fit(engine, bins{edges, numbers{5, 191, 191, 5}}, "normal").warning, "");
}

struct far_case {
  std::string_view family;
  std::vector<const char*> axes;
  range kept;
  numbers values;
};

TEST_F(MisleadingData, ATruncationFarOutInATailKeepsTheBound) {
  const numbers close{5, 5.000001, 5.000003, 5.00001};
  const far_case cases[] = {
      {"poisson", {"lambda=1e3,1e5,1e9,1e12"}, {8, 10}, {8, 8, 8, 9, 9, 10}},
      {"poisson", {"lambda=1e6,1e8,9.9e8"}, {1e9, inf}, {1e9, 1e9 + 1, 1e9 + 3, 1e9 + 9}},
      {"zero_inflated_poisson", {"lambda=1e5,1e9", "pi=0,0.5"}, {1, 10}, {7, 9, 10, 10}},
      {"binomial", {"n=1e6,1e10", "p=0.1,0.5"}, {0, 40}, {37, 39, 40, 40}},
      {"negative_binomial", {"r=1e6,1e9", "p=0.1,0.9"}, {3, 300}, {3, 299, 300, 300}},
      {"beta_binomial", {"n=1e6", "alpha=1e6,1e9", "beta=1e6"}, {3, 12}, {10, 11, 12, 12}},
      {"geometric", {"p=1e-4,0.3"}, {1e10, inf}, {1e10, 1e10 + 1, 1e10 + 4, 1e10 + 9000}},
      {"logseries", {"p=0.5,0.9"}, {1e9, 1e9 + 20}, {1e9, 1e9 + 1, 1e9 + 4}},
      {"normal", {"mu=-1e9,-1e6,1e7", "sigma=1,30,1e3,3e4"}, {5, 5.0001}, close},
      {"normal", {"mu=-1e9,-1e6", "sigma=1,3e4"}, {5, inf}, close},
      {"lognormal", {"mu=-1e7,1e5", "sigma=1,1e3"}, {5, 6}, close},
      {"lognormal", {"mu=-1e5,7e4", "sigma=420,2000"}, {1.2, inf}, {1.3, 2, 5, 7.5}},
      {"lognormal", {"mu=-1e5,7e4", "sigma=420"}, {0, 8}, {1.3, 2, 5, 7.5}},
      {"normal", {"mu=5e7", "sigma=0.01"}, {2, 3.1}, {2.3, 2.5, 3}},
      {"pareto", {"minimum=2e-7", "shape=20,216"}, {5, 5.0003}, close},
      {"zero_inflated_poisson", {"lambda=3e6", "pi=0.04"}, {7, 206}, {9, 100, 206}},
      {"normal_mixture",
       {"weight=0.3", "mu1=-1e6,2e6", "sigma1=20", "mu2=-1e5", "sigma2=1,46"},
       {5, 5.0001},
       close},
      {"exponential", {"rate=1e4,1e6"}, {5, inf}, close},
      {"gamma", {"shape=0.5,1e6", "rate=1,1e6"}, {5, 5.0001}, close},
      {"weibull", {"shape=1,2", "scale=1e-5,1e-2"}, {5, inf}, close},
      {"logistic", {"location=-1e9,1e7", "scale=1e-5,1"}, {5, 5.0001}, close},
      {"loglogistic", {"shape=1e5", "scale=1e-9,1e9"}, {5, 5.0001}, close},
      {"pareto", {"minimum=1e-9", "shape=1e4,1e6"}, {5, inf}, close},
      {"student_t", {"df=1e3,1e6", "location=-1e7", "scale=1,1e3"}, {5, 7}, close}};
  context reference("reference");
  for (const auto& [family, axes, kept, values] : cases) {
    grid candidates;
    for (const char* each : axes) candidates.push_back(axis::parse(each));
    for (const char* measure : {"kl", "js", "reverse_kl"}) {
      const sweep_options options{{.measure = measure, .truncate = kept}};
      EXPECT_TRUE(
          WithinBound(divergences(engine, observations{values}, family, candidates, options),
                      divergences(reference, observations{values}, family, candidates, options)))
          << family << ' ' << axes[0] << ' ' << measure;
    }
  }
}

TEST_F(MisleadingData, AFarTruncatedPoissonHasItsExactValue) {
  // The masses of 8, 9 and 10 are as 90 : 10 lambda : lambda^2.
  const numbers outcomes{8, 9, 10}, seen{3, 2, 1};
  const double lambda = 1e9, masses[] = {90, 10 * lambda, lambda * lambda};
  double exact = 0;
  for (int i = 0; i < 3; ++i) {
    const double q = masses[i] / (masses[0] + masses[1] + masses[2]);
    exact += q * std::log(q * 6 / seen[i]);
  }
  EXPECT_TRUE(WithinBound(
      divergences(engine, counts{outcomes, seen}, "poisson", {axis::parse("lambda=1e9")},
                  {{.measure = "reverse_kl", .truncate = range{8, 10}}}),
      {exact}));
}

}  // namespace
}  // namespace kullback::testing
