#include <numeric>
#include <random>

#include "tests/models/tables.hpp"

namespace kullback::testing {
namespace {

/// Overdispersed counts in rows, which share their exposures.
struct claims {
  explicit claims(int size, int sets = 1) {
    std::mt19937_64 random(7);
    for (int i = 0; i < size; ++i)
      years.push_back(i % 4 == 0 ? 1 : std::lognormal_distribution(0., 0.8)(random));
    for (int at = 0; at < sets * size; ++at) {
      const int set = at / size;
      const double rate = std::gamma_distribution(2.5, 1. + set)(random);
      events.push_back(std::poisson_distribution(rate * years[at % size])(random));
    }
  }
  data_set operator[](std::size_t set) const {
    return exposed{std::span(events).subspan(set * years.size(), years.size()), years};
  }

  numbers events, years;
};

double sum_of(const numbers& values) { return std::accumulate(values.begin(), values.end(), 0.); }

using Exposure = BackendTest;

TEST_F(Exposure, APoissonsRateIsTheEventsOverTheExposure) {
  const claims data(80);
  const fit_result found = fit(engine, data[0], "poisson");
  EXPECT_NEAR(found.parameters["lambda"], sum_of(data.events) / sum_of(data.years), 1e-8);
  EXPECT_NEAR(found.standard_errors["lambda"], std::sqrt(sum_of(data.events)) / sum_of(data.years),
              1e-6);
  EXPECT_EQ(found.measure, "cross_entropy");
}

TEST_F(Exposure, SweepsAgreeWithTheReference) {
  const claims data(50);
  const std::pair<const char*, grid> cases[] = {
      {"poisson", {axis::parse("lambda=1e-6:1e6/9log")}},
      {"zero_inflated_poisson", {axis::parse("lambda=0.01,3,900"), axis::parse("pi=0,0.2,0.99")}},
      {"negative_binomial", {axis::parse("r=1e-4,2,1e9"), axis::parse("mean=1e-3,3,1e5")}},
      {"negative_binomial", {axis::parse("r=0.5,20"), axis::parse("p=0.01,0.7")}}};
  for (const auto& [family, candidates] : cases) {
    for (const sweep_options& options : {sweep_options{}, {{.truncate = range{0, 60}}}}) {
      EXPECT_TRUE(WithinBound(divergences(engine, data[0], family, candidates, options),
                              divergences(reference, data[0], family, candidates, options)))
          << family;
    }
  }
}

TEST_F(Exposure, OneThatIsTheSameForAllOnlyDividesTheMean) {
  const claims data(60);
  const numbers same(60, 1e4);
  for (const auto& [family, mean] :
       {std::pair("negative_binomial", "mean"), std::pair("zero_inflated_poisson", "lambda")}) {
    const fit_result found = fit(engine, exposed{data.events, same}, family);
    const fit_result plain = fit(engine, observations{data.events}, family);
    EXPECT_NEAR(found.parameters[mean] * 1e4, plain.parameters[mean], 1e-6);
    EXPECT_NEAR(found.standard_errors[mean] * 1e4, plain.standard_errors[mean], 1e-5);
    EXPECT_NEAR(found.aic, plain.aic, 1e-8);
  }
}

TEST_F(Exposure, ANegativeBinomialAlwaysReportsItsMeanWithAnError) {
  const claims data(60);
  const fit_result plain = fit(engine, observations{data.events}, "negative_binomial");
  const double mean = sum_of(data.events) / 60, r = plain.parameters["r"];
  EXPECT_NEAR(plain.parameters["mean"], mean, 1e-7);
  EXPECT_NEAR(plain.standard_errors["mean"], std::sqrt((mean + mean * mean / r) / 60), 1e-5);

  const numbers even{2, 4, 6, 8, 4}, years{1, 2, 3, 4, 2};
  const fit_result limit = fit(engine, exposed{even, years}, "negative_binomial");
  EXPECT_EQ(limit.parameters.size(), 2);
  EXPECT_EQ(limit.parameters["r"], inf);
  EXPECT_NEAR(limit.parameters["mean"], 2, 1e-7);
  EXPECT_NEAR(limit.standard_errors["mean"], std::sqrt(24) / 12, 1e-5);
}

TEST_F(Exposure, RowsOnTheDeviceShareOne) {
  constexpr int sets = 9;
  const claims data(30, sets);
  placed_rows events(engine, data.events, sets), years(engine, data.years, 1);
  placed_rows table(engine, fit_fields("negative_binomial").size(), sets);
  fit_into(
      engine,
      data_arrays{.kind = data_kind::exposed, .values = events.view(), .exposure = years.view()},
      "negative_binomial", table.view());
  const std::vector<fit_result> found = read_fits(table.fetch(), "negative_binomial");
  context cpu("cpu");
  for (int set = 0; set < sets; ++set)
    expect_same_fit(found[set], fit(cpu, data[set], "negative_binomial"));
}

TEST_F(Exposure, CountsRepeatTheirPairs) {
  const numbers events{0, 7, 2, 9}, years{1, 1, 3, 2}, times{3, 1, 2, 0};
  const numbers each{0, 0, 7, 2, 0, 2}, own{1, 1, 1, 3, 1, 3};
  expect_same_fit(fit(engine, exposed{events, years, times}, "negative_binomial"),
                  fit(engine, exposed{each, own}, "negative_binomial"));
}

TEST_F(Exposure, MultipliesTheMeanOfAFormula) {
  const std::string own = define({.formula = "gamma(x + r) / gamma(x + 1) * (mean / (mean + r))^x",
                                  .parameters = {{"r", {0, inf}}, {"mean", {0, inf}}},
                                  .discrete = true});
  const claims data(slow_device() ? 8 : 400);
  const grid candidates{axis::parse("r=0.7,2.5,9"), axis::parse("mean=1,2.5")};
  const numbers exact = divergences(reference, data[0], "negative_binomial", candidates);
  const numbers found = divergences(engine, data[0], own, candidates);
  for (std::size_t i = 0; i < exact.size(); ++i) EXPECT_NEAR(found[i], exact[i], 2e-9 * exact[i]);
  const sweep_result swept = sweep(engine, data[0], own, candidates, {.top = 6});
  EXPECT_EQ(swept.top.back().index, std::ranges::max_element(exact) - exact.begin());
  if (slow_device()) return;
  const fit_result fitted = fit(engine, data[0], own);
  const fit_result built_in = fit(engine, data[0], "negative_binomial");
  EXPECT_NEAR(fitted.parameters["r"], built_in.parameters["r"], 1e-4);
  EXPECT_NEAR(fitted.standard_errors["mean"], built_in.standard_errors["mean"], 1e-4);
}

TEST_F(Exposure, TheFamiliesThatTakeItAreRanked) {
  const ranking ranked = rank(engine, claims(80)[0]);
  ASSERT_EQ(ranked.fits.size(), 3);
  EXPECT_EQ(ranked.fits[0].family, "negative_binomial");
}

TEST_F(Exposure, FaultsAreNamed) {
  const auto fitting = [&](const numbers& events, const numbers& years,
                           const char* family = "poisson") {
    return [=, this] { fit(engine, exposed{events, years}, family); };
  };
  EXPECT_THAT(fitting({1, 2}, {1, 0}), IsRefusedWith("exposure 1", "positive"));
  EXPECT_THAT(fitting({1, 2}, {NAN, 1}), IsRefusedWith("exposure 0"));
  EXPECT_THAT(fitting({1, 2}, {1}), IsRefusedWith("2 observations but 1 exposures"));
  EXPECT_THAT(fitting({1, 2.5}, {1, 1}), IsRefusedWith("2.5"));
  EXPECT_THAT(fitting({1, 2}, {1, 1}, "geometric"), IsRefusedWith("geometric takes no exposure"));
}

}  // namespace
}  // namespace kullback::testing
