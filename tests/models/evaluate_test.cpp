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

TEST(Evaluate, AParameterOutsideItsDomainIsRefused) {
  EXPECT_THAT(
      [] {
        pdf(example{"poisson", {{"lambda", -1}}}.as_model(), {});
      },
      IsRefusedWith("lambda", "-1"));
}

}  // namespace
}  // namespace kullback::testing
