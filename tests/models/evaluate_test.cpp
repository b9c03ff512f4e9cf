#include <numeric>

#include "tests/models/samples.hpp"

namespace kullback::testing {
namespace {

using ::testing::DoubleNear;
using ::testing::Pointwise;

TEST(Evaluate, ADiscreteModelHasMassOnlyOnItsOutcomes) {
  const model coin = example{"binomial", {{"p", 0.5}, {"n", 2}}}.as_model();
  const numbers x{-inf, -1, 0, 0.5, 1, 2, 3, inf};
  EXPECT_THAT(pdf(coin, x), Pointwise(DoubleNear(1e-14), numbers{0, 0, 0.25, 0, 0.5, 0.25, 0, 0}));
  EXPECT_THAT(cdf(coin, x), Pointwise(DoubleNear(1e-14), numbers{0, 0, 0.25, 0.25, 0.75, 1, 1, 1}));
}

TEST(Evaluate, AWideBetaBinomialAddsUpItsMasses) {
  constexpr double n = 200'000, first = 1000;
  numbers x(119'001);
  std::iota(x.begin(), x.end(), first);
  for (const auto& [alpha, beta] : {std::pair(2., 5.), {1e-7, 3e-7}, {1e-9, 4}, {6e11, 4e11}}) {
    model wide = example{"beta_binomial", {{"n", n}, {"alpha", alpha}, {"beta", beta}}}.as_model();
    wide.truncate = range{first, x.back()};
    const numbers masses = pdf(wide, x);
    EXPECT_NEAR(std::accumulate(masses.begin(), masses.end(), 0.), 1, 1e-11) << alpha;
  }
}

TEST(Evaluate, TruncationRenormalises) {
  model wait = example{"exponential", {{"rate", std::numbers::ln2}}}.as_model();
  wait.truncate = range{1, 3};
  const numbers x{0.5, 2, 4};
  EXPECT_THAT(pdf(wait, x), Pointwise(DoubleNear(1e-14), numbers{0, std::numbers::ln2 * 2 / 3, 0}));
  EXPECT_THAT(cdf(wait, x), Pointwise(DoubleNear(1e-14), numbers{0, 2. / 3, 1}));
}

TEST(Evaluate, ADensityAtZeroIsItsLimit) {
  const numbers zero{0};
  for (const char* family : {"weibull", "loglogistic"}) {
    EXPECT_NEAR(pdf(example{family, {{"shape", 1}, {"scale", 4}}}.as_model(), zero)[0], 0.25,
                1e-12);
  }
  EXPECT_NEAR(pdf(example{"gamma", {{"shape", 1}, {"rate", 4}}}.as_model(), zero)[0], 4, 1e-11);
  EXPECT_EQ(pdf(example{"gamma", {{"shape", 0.5}, {"rate", 4}}}.as_model(), zero)[0], inf);
  EXPECT_EQ(pdf(example{"gamma", {{"shape", 1.5}, {"rate", 4}}}.as_model(), zero)[0], 0);
}

TEST(Evaluate, EachDensityIsTheSlopeOfItsCdf) {
  for (const example& each : examples()) {
    const double x = each.quantile(0.7), step = each.discrete() ? 1 : 1e-7;
    const numbers ends = cdf(each.as_model(), numbers{x - step, x});
    EXPECT_NEAR(pdf(each.as_model(), {&x, 1})[0], (ends[1] - ends[0]) / step, 1e-6) << each.family;
  }
}

TEST(Evaluate, ALogDensityDoesNotUnderflow) {
  EXPECT_NEAR(logpdf({"exponential", {{"rate", 2}}}, numbers{1000})[0], std::log(2) - 2000, 1e-10);
}

TEST(Evaluate, EachQuantileInvertsItsCdf) {
  // So many go through the table.
  numbers shares{1e-9, 1 - 1e-9};
  for (int i = 1; i < 600; ++i) shares.push_back(i / 600.);
  for (const example& each : examples()) {
    const numbers x = quantile(each.as_model(), shares), reached = cdf(each.as_model(), x);
    for (std::size_t i = 0; i < x.size(); ++i) {
      if (each.discrete()) {
        EXPECT_GE(reached[i], shares[i] - 1e-12) << each.family;
        EXPECT_LT(cdf(each.as_model(), numbers{x[i] - 1})[0], shares[i]) << each.family;
        if (reached[i] < 1 - 1e-6) {
          EXPECT_EQ(quantile(each.as_model(), {&reached[i], 1})[0], x[i]) << each.family;
        }
      } else {
        EXPECT_NEAR(reached[i], shares[i], 1e-11 * shares[i] + 1e-15) << each.family;
      }
    }
  }
}

TEST(Evaluate, TheOuterQuantilesAreTheEndsOfTheSupport) {
  const numbers ends{0, 1};
  EXPECT_EQ(quantile({"gev", {{"location", 0}, {"scale", 1}, {"shape", -0.5}}}, ends),
            (numbers{-inf, 2}));
  EXPECT_EQ(quantile({"binomial", {{"n", 7}, {"p", 0.5}}}, ends), (numbers{0, 7}));
  EXPECT_EQ(quantile({"poisson", {{"lambda", 3}}, range{2, 5.5}}, ends), (numbers{2, 5}));
  EXPECT_THAT([] { quantile({"poisson", {{"lambda", 3}}}, numbers{2}); }, IsRefusedWith("0 to 1"));
}

TEST(Evaluate, DrawsAreTheQuantilesOfOneSetOfUniformNumbers) {
  const numbers shares = kullback::sample({"beta", {{"alpha", 1}, {"beta", 1}}}, 400, 5);
  EXPECT_NEAR(std::accumulate(shares.begin(), shares.end(), 0.), 200, 20);
  std::vector<model> models{{"gamma", {{"shape", 0.05}, {"rate", 1}}},
                            {"poisson", {{"lambda", 1e6}}},
                            {"normal", {{"mu", 0}, {"sigma", 1}}, range{40, 41}}};
  for (const example& each : examples()) models.push_back(each.as_model());
  for (const model& each : models) {
    const numbers drawn = kullback::sample(each, 400, 5);
    EXPECT_THAT(cdf(each, drawn), Pointwise(DoubleNear(1e-9), cdf(each, quantile(each, shares))))
        << each.family;
  }
}

TEST(Evaluate, AParameterOutsideItsDomainIsRefused) {
  EXPECT_THAT(
      [] {
        pdf(example{"poisson", {{"lambda", -1}}}.as_model(), {});
      },
      IsRefusedWith("lambda", "-1"));
}

}  // namespace
}  // namespace kullback::testing
