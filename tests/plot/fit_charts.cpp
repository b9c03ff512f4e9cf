#include <cmath>
#include <random>

#include "host/plot/drawn_models.hpp"
#include "host/plot/sample.hpp"
#include "tests/plot/svg.hpp"

namespace kullback::testing {
namespace {

using ::testing::AllOf;
using ::testing::DoubleNear;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::Pointwise;
using numbers = std::vector<double>;
using kind = plot::fit_chart_kind;

constexpr double inf = HUGE_VAL;
const model weibull{"weibull", {{"shape", 1.2}, {"scale", 5}}}, poisson{"poisson", {{"lambda", 2}}};

/// Each step's limits and share, in turn.
numbers estimate(const censored& data, std::string_view family, std::string_view name) {
  const plot::empirical found = plot::empirical_of(data, family_named(family));
  EXPECT_THAT(std::string(found.name), HasSubstr(std::string(name)));
  numbers flat;
  for (const plot::step& each : found.steps)
    flat.insert(flat.end(), {each.lower, each.upper, each.share});
  return flat;
}

TEST(Turnbull, IsKaplanMeierOnTheRightAndItsMirrorOnTheLeft) {
  // One that is censored at 2 outlives the one that ends then: 4/5, 3/4 and 1/2 survive each time.
  const numbers lower{1, 2, 2, 4, 5}, upper{1, 2, inf, 4, inf};
  EXPECT_THAT(estimate({lower, upper}, "weibull", "Kaplan"),
              Pointwise(DoubleNear(1e-15), numbers{1, 1, 0.2, 2, 2, 0.2, 4, 4, 0.3, 5, inf, 0.3}));
  const numbers from{9, 8, -inf, 6, -inf}, to{9, 8, 8, 6, 5};
  EXPECT_THAT(estimate({from, to}, "weibull", "Turnbull"),
              Pointwise(DoubleNear(1e-6), numbers{0, 5, 0.3, 6, 6, 0.3, 8, 8, 0.2, 9, 9, 0.2}));
}

TEST(Turnbull, SharesOutIntervalsThatOverlap) {
  // The likelihood is a^3 (a + b)^5 b, so a = 3/4.
  const numbers lower{0, 0, 2}, upper{1, 3, 3}, times{3, 5, 1};
  EXPECT_THAT(estimate({lower, upper, times}, "weibull", "Turnbull"),
              Pointwise(DoubleNear(1e-6), numbers{0, 1, 0.75, 2, 3, 0.25}));
  // Counts include their limits, so these two meet.
  const numbers least{0, 2}, most{2, inf};
  EXPECT_THAT(estimate({least, most}, "poisson", ""),
              Pointwise(DoubleNear(1e-6), numbers{2, 2, 1}));
}

TEST(FitChart, DrawsEveryKindOfDataInEveryKindOfChart) {
  const numbers x{0, 1, 3, 6}, heights{3, 5, 0, 2}, edges{0, 1, 2, 4, inf}, upper{1, 1, inf, 9},
      exposure{1, 2, 0.5, 3}, same{4, 4};
  const std::vector<std::pair<data_set, model>> cases{
      {observations{exposure}, weibull}, {observations{same}, weibull},
      {observations{x}, poisson},        {counts{x, heights, true}, poisson},
      {bins{edges, heights}, weibull},   {bins{edges, heights}, poisson},
      {density{x, heights}, weibull},    {censored{x, upper}, weibull},
      {censored{x, upper}, poisson},     {exposed{x, exposure}, poisson}};
  for (const auto& [data, fitted] : cases) {
    for (const kind each : {kind::density, kind::cdf, kind::qq, kind::survival}) {
      for (const std::optional<bool> logarithmic : {std::optional<bool>(), {true}, {false}}) {
        const std::string svg =
            plot::fit_chart(data, std::array{fitted}, {each, "<x>", logarithmic});
        expect_sound(svg);
        EXPECT_THAT(svg,
                    AllOf(HasSubstr("&lt;x&gt;"), HasSubstr(std::string(fitted.family) + "(")));
      }
    }
  }
  EXPECT_THAT([] { plot::fit_chart_named("pp"); }, IsRefusedWith("'pp'", "survival"));
}

TEST(FitChart, IsLogarithmicWhereTheDataSpansDecadesAndStaysSmall) {
  std::mt19937_64 random(3);
  numbers heavy(200'000), light(heavy.size());
  for (std::size_t i = 0; i < heavy.size(); ++i) {
    light[i] = std::exponential_distribution<double>()(random);
    heavy[i] = std::exp(light[i]);
  }
  light[7] = 1e9;
  light[8] = -1;
  const std::array models{model{"pareto", {{"minimum", 1}, {"shape", 1}}}, weibull};
  for (const kind each : {kind::density, kind::cdf, kind::qq, kind::survival}) {
    const std::string svg = plot::fit_chart(observations{heavy}, models, {each});
    expect_sound(svg);
    EXPECT_THAT(svg, AllOf(HasSubstr("log scale"), HasSubstr(">1000<")));
  }
  EXPECT_THAT(plot::fit_chart(observations{light}, models), Not(HasSubstr("log scale")));
}

TEST(FitChart, AveragesAModelOverTheExposures) {
  const numbers events{0, 5, 7}, exposure{0.5, 4, 4};
  const plot::drawn_model mixed(poisson, exposed{events, exposure}, {});
  EXPECT_NEAR(mixed.pdf(numbers{0})[0], std::exp(-1) / 3 + 2 * std::exp(-8) / 3, 1e-15);
  const numbers shares{0.1, 0.3, 0.5, 0.99}, found = mixed.quantile(shares);
  for (std::size_t i = 0; i < shares.size(); ++i) {
    EXPECT_GE(mixed.cdf(numbers{found[i]})[0], shares[i]);
    EXPECT_LT(mixed.cdf(numbers{found[i] - 1})[0], shares[i]);
  }
}

TEST(FitChart, ALegendTellsAValueFromTheEndOfItsDomain) {
  EXPECT_EQ(plot::describe({"logseries", {{"p", 0.99997}}}, 4), "logseries(p = 0.99997)");
  EXPECT_EQ(plot::describe({"logseries", {{"p", 1 - 2.5e-12}}}, 4),
            "logseries(p = 0.9999999999975)");
  EXPECT_EQ(plot::describe({"geometric", {{"p", 0.123456}}}, 4), "geometric(p = 0.1235)");
  const std::string& own = define({"exp(-a * x)", {{"a", {2, 5}}}, range{0, inf}, false, "own"});
  EXPECT_EQ(plot::describe({own, {{"a", 4.99998}}}, 4), "own(a = 4.99998)");
}

}  // namespace
}  // namespace kullback::testing
