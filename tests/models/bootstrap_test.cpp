#include <numeric>

#include "tests/formulas/formulas.hpp"
#include "tests/models/published_cases.hpp"

// The bootstrap, and the tests of fit that rest on it.

namespace kullback::testing {
namespace {

using enum edf_statistic;

const model lifetime{"weibull", {{"shape", 1.5}, {"scale", 10}}};

/// Data of each kind, and its family.
class kinds_of_data {
 public:
  kinds_of_data(std::int64_t size, std::uint64_t seed)
      : values_(kullback::sample(lifetime, size, seed)),
        limits_(kullback::sample({"exponential", {{"rate", 0.05}}}, size, seed + 1000)),
        events_(kullback::sample({"negative_binomial", {{"r", 3}, {"mean", 4}}}, size, seed)) {
    for (std::int64_t i = 0; i < size; ++i) {
      const double x = values_[i], detected = i % 2 == 0 ? 3 : 5;
      rounded_.push_back(2 * std::floor(x / 2) + 1);
      ended_.push_back(std::min(x, limits_[i]));
      open_above_.push_back(x < limits_[i] ? x : inf);
      detected_.push_back(std::max(x, detected));
      open_below_.push_back(x > detected ? x : 0);
      ++in_bins_[std::ranges::upper_bound(edges_, x) - edges_.begin() - 1];
      ++in_outcomes_[static_cast<std::size_t>(std::min(events_[i], 7.))];
      exposure_.push_back(0.5 + static_cast<double>(i % 7));
      exposed_.push_back(kullback::sample(
          {"negative_binomial", {{"r", 3}, {"mean", 2 * exposure_[i]}}}, 1, seed * size + i)[0]);
    }
  }

  std::vector<std::pair<data_set, std::string_view>> all() const {
    return {{observations{values_}, "weibull"},
            {observations{rounded_}, "weibull"},
            {observations{events_}, "negative_binomial"},
            {counts{outcomes_, in_outcomes_, true}, "negative_binomial"},
            {bins{edges_, in_bins_}, "weibull"},
            {censored{ended_, open_above_}, "weibull"},
            {censored{open_below_, detected_}, "weibull"},
            {exposed{exposed_, exposure_}, "negative_binomial"}};
  }

 private:
  numbers values_, limits_, events_, rounded_, ended_, open_above_, detected_, open_below_;
  numbers exposure_, exposed_;
  numbers edges_{0, 3, 6, 9, 12, 18, 100}, in_bins_ = numbers(6);
  numbers outcomes_{0, 1, 2, 3, 4, 5, 6, 7}, in_outcomes_ = numbers(8);
};

class Bootstrap : public BackendTest {
 protected:
  test_result tested(const data_set& data, std::string_view family, edf_statistic statistic,
                     std::int64_t draws = 1, const fit_options& options = {}) {
    return test(engine, data, options, fit(engine, data, family, options), statistic, {draws});
  }

  context cpu{"cpu", {.threads = 1}};
};

TEST_F(Bootstrap, FitsTheDataThatItSaysItDrawsOnEveryBackEnd) {
  const kinds_of_data kinds(30, 1);
  for (const auto& [data, family] : kinds.all()) {
    SCOPED_TRACE(data.index());
    const fit_result result = fit(cpu, data, family);
    const std::vector<fit_result> fits = bootstrap(engine, data, {}, result, {5, 9});
    const drawn_data drawn = bootstrap_data(data, {}, result, {2, 9}, 3);
    numbers table(2 * fit_fields(family).size());
    const matrix_view<double> columns{table.data(), std::ssize(table) / 2, 2};
    fit_into(cpu, drawn.sets, family, columns);
    for (int i = 0; const fit_result& again : read_fits(columns, family)) {
      EXPECT_EQ(again.sample_size, 30);
      EXPECT_NEAR(fits[3 + i++].log_likelihood, again.log_likelihood, 1e-7);
    }
    EXPECT_NE(fits[0].log_likelihood, fits[1].log_likelihood);
    for (const edf_statistic statistic : {ks, cvm, ad}) {
      const test_result own = test(engine, data, {}, result, statistic, {3});
      const test_result known = test(cpu, data, {}, result, statistic, {3});
      EXPECT_NEAR(own.statistic, known.statistic, 1e-5);
      EXPECT_EQ(own.p_value, known.p_value);
    }
  }
}

TEST_F(Bootstrap, DependsOnTheSeedButNotOnTheThreads) {
  const sample data = calls();
  const fit_result result = fit(cpu, data, "gamma");
  context many("cpu", {.threads = 3});
  const auto one = bootstrap(cpu, data, {}, result, {100, 1}),
             three = bootstrap(many, data, {}, result, {200, 1});
  for (int i = 0; i < 100; ++i) EXPECT_EQ(one[i].divergence, three[i].divergence);
  EXPECT_NE(one[0].divergence, bootstrap(cpu, data, {}, result, {1, 2})[0].divergence);
}

TEST_F(Bootstrap, SpreadsAsTheStandardErrorsSay) {
  if (slow_device()) GTEST_SKIP() << "it takes thousands of fits";
  const kinds_of_data kinds(1500, 2);
  auto cases = kinds.all();
  const numbers outcomes{0, 1, 2, 3}, huge{5e11, 3e11, 1.5e11, 5e10};
  cases.emplace_back(counts{outcomes, huge}, "poisson");
  const numbers lower{0, 2, 4, 3, 7, 9}, upper{2, 4, 4, 8, 7, inf}, seen{90, 200, 150, 300, 80, 60};
  cases.emplace_back(censored{lower, upper, seen}, "lognormal");
  for (const auto& [data, family] : cases) {
    const fit_result result = fit(engine, data, family);
    const auto [name, estimate] = *result.parameters.begin();
    double sum = 0, squares = 0;
    for (const fit_result& each : bootstrap(engine, data, {}, result, {300})) {
      const double z = (each.parameters[name] - estimate) / result.standard_errors[name];
      sum += z / 300;
      squares += z * z / 300;
    }
    EXPECT_NEAR(std::sqrt(squares - sum * sum), 1, 0.15) << data.index();
    // Rounding biases a fit to the raw values, and the draws show it.
    EXPECT_NEAR(sum, 0, &data == &cases[1].first ? 1 : 0.25) << data.index();
  }
}

TEST_F(Bootstrap, TheStatisticsAreTheTextbooks) {
  numbers data = kullback::sample(lifetime, 70, 3);
  data[5] = data[6];
  data[7] = 200;
  std::ranges::sort(data);
  const model fitted = fit(engine, observations{data}, "weibull").fitted;
  const auto log_above = [&](int i) {
    return -std::pow(data[i] / fitted.parameters["scale"], fitted.parameters["shape"]);
  };
  double gap = 0, squares = 1 / (12 * 70.), weighted = -70;
  for (int i = 0; i < 70; ++i) {
    const double u = -std::expm1(log_above(i));
    gap = std::max({gap, (i + 1) / 70. - u, u - i / 70.});
    squares += std::pow(u - (i + 0.5) / 70, 2);
    weighted -= (2 * i + 1) / 70. * (std::log(u) + log_above(69 - i));
  }
  // Limits that hide nothing change nothing.
  for (const data_set& form : {data_set(observations{data}), data_set(censored{data, data})}) {
    EXPECT_NEAR(tested(form, "weibull", ks).statistic, gap, 1e-6);
    EXPECT_NEAR(tested(form, "weibull", cvm).statistic, squares, 1e-5);
    EXPECT_NEAR(tested(form, "weibull", ad).statistic, weighted, 1e-5);
  }
}

TEST_F(Bootstrap, CountsAndCensoredDataHaveTheirOwnDistributionFunctions) {
  const fit_options fair{.fixed = {{"n", 2}, {"p", 0.5}}};
  EXPECT_NEAR(tested(observations{numbers{0, 0, 0, 1, 2}}, "binomial", ks, 1, fair).statistic,
              0.6 - 0.25, 1e-12);
  // Kaplan and Meier's survival is 3/4 from 1, and 3/8 from 3 to the last limit.
  const fit_options slow{.fixed = {{"rate", 0.01}}};
  const numbers lower{1, 2, 3, 4}, upper{1, inf, 3, inf};
  EXPECT_NEAR(tested(censored{lower, upper}, "exponential", ks, 1, slow).statistic,
              std::exp(-0.03) - 0.375, 1e-12);
  // The mirror image is censored on the left.
  const fit_options standard{.fixed = {{"mu", 0}, {"sigma", 3}}};
  const numbers from{-1, -inf, -3, -inf}, to{-1, -2, -3, -4};
  for (const edf_statistic statistic : {ks, cvm, ad}) {
    EXPECT_NEAR(tested(censored{from, to}, "normal", statistic, 1, standard).statistic,
                tested(censored{lower, upper}, "normal", statistic, 1, standard).statistic, 1e-12);
  }
}

TEST_F(Bootstrap, PublishedStatisticsAndIntervalsAreReproduced) {
  const std::vector<published_case> cases = published_cases(true);
  const auto burr = std::ranges::find(cases, "endosulfan_burr", &published_case::id);
  if (burr == cases.end()) GTEST_SKIP() << "there is no ../shared/cases";
  const auto& published = burr->expected["published"];
  // The published fit is right to about three digits.
  for (const char* name : {"ks", "cvm", "ad"}) {
    EXPECT_NEAR(tested(burr->data(), "burr", edf_statistic_named(name)).statistic, published[name],
                1e-3 * published[name].get<double>());
  }
  if (slow_device()) return;
  numbers found;
  for (const fit_result& each :
       bootstrap(engine, burr->data(), {}, fit(engine, burr->data(), "burr")))
    found.push_back(quantile(each.fitted, numbers{0.05})[0]);
  std::ranges::sort(found);
  EXPECT_NEAR(found[24], published["quantile_05_bootstrap_95"][0], 0.015);
  EXPECT_NEAR(found[974], published["quantile_05_bootstrap_95"][1], 0.04);
}

TEST_F(Bootstrap, ATrueFamilysPValuesAreUniformAndAFalseOnesSmall) {
  if (slow_device()) GTEST_SKIP() << "it takes thousands of fits";
  constexpr int trials = 90;
  numbers means(8);
  for (int trial = 0; trial < trials; ++trial) {
    const kinds_of_data kinds(50, trial);
    for (int kind = 0; const auto& [data, family] : kinds.all()) {
      means[kind++] += test(engine, data, {}, fit(engine, data, family), edf_statistic(trial % 3),
                            {9, static_cast<std::uint64_t>(trial)})
                           .p_value /
                       trials;
    }
  }
  EXPECT_THAT(means, ::testing::Each(::testing::DoubleNear(0.55, 0.1)));
  const kinds_of_data kinds(400, 1);
  for (const auto& [data, family] : kinds.all())
    EXPECT_EQ(tested(data, family == "weibull" ? "exponential" : "poisson", ad, 49).p_value, 0.02);
}

TEST_F(Bootstrap, AFormulaGivesWhatItsBuiltInFamilyDoes) {
  const std::string& family = define({"exp(-rate * x)", {{"rate", positive}}, positive});
  const numbers data = kullback::sample(lifetime, 20, 4);
  const test_result own = tested(observations{data}, family, ad, 4),
                    known = tested(observations{data}, "exponential", ad, 4);
  EXPECT_NEAR(own.statistic, known.statistic, 1e-6);
  EXPECT_EQ(own.p_value, known.p_value);
  const auto second_rate = [&](std::string_view name) {
    return bootstrap(engine, observations{data}, {}, fit(engine, observations{data}, name), {2})[1]
        .parameters["rate"];
  };
  EXPECT_NEAR(second_rate(family), second_rate("exponential"), 1e-7);
}

TEST_F(Bootstrap, TruncatedCountsWithExposureStayWithinTheTruncation) {
  const numbers events{1, 3, 2, 7, 1, 4}, exposure{0.2, 2, 1, 5, 0.5, 2};
  const fit_options options{.model = {.truncate = range{1, inf}}};
  const exposed data{events, exposure};
  for (const fit_result& each :
       bootstrap(engine, data, options, fit(engine, data, "poisson", options), {6}))
    EXPECT_NE(each.status, fit_status::failed) << each.message;
}

TEST_F(Bootstrap, AFormulaWithExposureDrawsWhatItsBuiltInFamilyDoes) {
  const std::string& family = define({"mean^x / gamma(x + 1)", {{"mean", positive}}, {}, true});
  const numbers events{1, 3, 0, 7, 1, 4}, exposure{0.2, 2, 1, 5, 0.5, 2};
  const exposed data{events, exposure};
  // A truncation that cuts nothing has the built-in family drawn in the same way.
  const fit_options whole{.model = {.truncate = range{0, inf}}};
  const test_result own = tested(data, family, cvm, 3),
                    known = tested(data, "poisson", cvm, 3, whole);
  EXPECT_NEAR(own.statistic, known.statistic, 1e-6);
  EXPECT_EQ(own.p_value, known.p_value);
  const numbers p{0.9};
  EXPECT_EQ(quantile(engine, data, {}, fit(engine, data, family), p)[0].upper,
            quantile(engine, data, {}, fit(engine, data, "poisson"), p)[0].upper);
}

TEST_F(Bootstrap, WhatHasNoMeaningIsRefused) {
  const numbers x{1, 2, 3, 4}, weights{0.5, 2, 1.5, 0.2}, upper{2, 2, 5, inf};
  EXPECT_THAT([&] { tested(density{x, weights}, "normal", ks); }, IsRefusedWith("sample size"));
  EXPECT_THAT([&] { tested(counts{x, weights}, "poisson", ks); }, IsRefusedWith("sample size"));
  EXPECT_THAT([&] { tested(censored{x, upper}, "normal", ks); }, IsRefusedWith("one side"));
  EXPECT_THAT([&] { tested(observations{x}, "normal", ks, 0); }, IsRefusedWith("draws", "0"));
  EXPECT_THAT([] { edf_statistic_named("chi2"); }, IsRefusedWith("chi2", "cvm"));
}

using TestOfEach = EveryFamily;

TEST_P(TestOfEach, IsTheSameOnEveryBackEnd) {
  const numbers values = kullback::sample(GetParam().as_model(), 24, 7);
  const observations data{values};
  const fit_options options = GetParam().options();
  context cpu("cpu");
  const fit_result result = fit(cpu, data, GetParam().family, options);
  const test_result own = test(engine, data, options, result, ad, {1}),
                    known = test(cpu, data, options, result, ad, {1});
  EXPECT_TRUE(own.statistic > 0 && own.statistic < 3) << own.statistic;
  EXPECT_NEAR(own.statistic, known.statistic, 1e-5);
}
INSTANTIATE_TEST_SUITE_P(Families, TestOfEach, ::testing::ValuesIn(examples()));

}  // namespace
}  // namespace kullback::testing
