#include <numeric>
#include <random>

#include "tests/models/tables.hpp"

namespace kullback::testing {
namespace {

struct limits {
  numbers lower, upper;

  void add(double from, double to) {
    lower.push_back(from);
    upper.push_back(to);
  }
  operator data_set() const { return censored{lower, upper}; }
};

/// A model's quantiles, which limits that know nothing of them censor on either side or both.
limits censored_sample(const example& truth, int size) {
  const double cuts[] = {truth.quantile(0.15), truth.quantile(0.4), truth.quantile(0.6),
                         truth.quantile(0.85)};
  limits made;
  for (int i = 0; i < size; ++i) {
    const double x = truth.quantile((i + 0.5) / size);
    if (i % 3 == 0 && x >= cuts[2 + i % 2]) {
      made.add(cuts[2 + i % 2], inf);
    } else if (i % 3 == 1 && x <= cuts[i % 2]) {
      made.add(-inf, cuts[i % 2]);
    } else if (i % 6 == 2 && x >= cuts[0] && x <= cuts[2]) {
      made.add(cuts[0], cuts[2]);
    } else {
      made.add(x, x);
    }
  }
  return made;
}

/// Weibull lifetimes, each watched for a time of its own.
limits lifetimes(int size, unsigned seed = 1) {
  std::mt19937_64 random(seed);
  limits made;
  for (int i = 0; i < size; ++i) {
    const double life = std::weibull_distribution(1.7, 300.)(random);
    const double watched = std::uniform_real_distribution(50., 600.)(random);
    made.add(std::min(life, watched), life < watched ? life : inf);
  }
  return made;
}

double log_likelihood(const example& truth, const limits& data) {
  const auto below = [&](double x) { return cdf(truth.as_model(), {&x, 1})[0]; };
  double sum = 0;
  for (std::size_t i = 0; i < data.lower.size(); ++i) {
    sum += std::log(data.lower[i] == data.upper[i]
                        ? pdf(truth.as_model(), {&data.lower[i], 1})[0]
                        : below(data.upper[i]) - below(data.lower[i] - (truth.discrete() ? 1 : 0)));
  }
  return sum;
}

using CensoredFamily = EveryFamily;

TEST_P(CensoredFamily, SweepsGiveTheMeanNegativeLogLikelihood) {
  const example& truth = GetParam();
  const limits data = censored_sample(truth, 40);
  grid list;
  for (const auto& [name, value] : truth.parameters) {
    const auto by = [&, key = name, own = value](double factor) {
      return truth.is_given(key) ? own : truth.scaled(key, own, factor);
    };
    list.emplace_back(std::string(name), numbers{value, by(0.97), by(0.6), by(1.1)});
  }
  const numbers found = divergences(engine, data, truth.family, list, {.paired = true});
  EXPECT_NEAR(found[0], -log_likelihood(truth, data) / 40, 1e-10);
  EXPECT_TRUE(
      WithinBound(found, divergences(reference, data, truth.family, list, {.paired = true})));
}

TEST_P(CensoredFamily, FitsAreAtLeastAsLikelyAsTheTruth) {
  const example& truth = GetParam();
  const limits data = censored_sample(truth, slow_device() ? 30 : 200);
  const fit_result found = fit(engine, data, truth.family, truth.options());
  EXPECT_NE(found.status, fit_status::not_converged) << found.message;
  EXPECT_EQ(found.measure, "cross_entropy");
  EXPECT_GE(found.log_likelihood, log_likelihood(truth, data) - 1e-9);
  EXPECT_LT(found.log_likelihood, log_likelihood(truth, data) + 6);
  EXPECT_TRUE(verify_fit(data, truth.options(), found).passed());
}

TEST_P(CensoredFamily, EqualLimitsAreExactValues) {
  const example& truth = GetParam();
  numbers exact;
  for (int i = 0; i < 100; ++i) exact.push_back(truth.quantile((i + 0.5) / 100));
  const fit_result found = fit(engine, censored{exact, exact}, truth.family, truth.options());
  const fit_result plain = fit(engine, observations{exact}, truth.family, truth.options());
  EXPECT_EQ(found.status, plain.status) << found.message;
  EXPECT_NEAR(found.log_likelihood, plain.log_likelihood, 1e-6);
}

INSTANTIATE_TEST_SUITE_P(Every, CensoredFamily, ::testing::ValuesIn(examples()),
                         ::testing::PrintToStringParamName());

using Censored = BackendTest;

TEST_F(Censored, AnExponentialsRateIsTheFailuresOverTheTimeOnTest) {
  // The larger is searched on a thinned copy.
  for (const int size : {30, slow_device() ? 900 : 20'000}) {
    const limits data = lifetimes(size);
    const double failures = size - static_cast<double>(std::ranges::count(data.upper, inf));
    const double rate = failures / std::accumulate(data.lower.begin(), data.lower.end(), 0.);
    const fit_result found = fit(engine, data, "exponential");
    EXPECT_NEAR(found.parameters["rate"], rate, 1e-7 * rate);
    EXPECT_NEAR(found.standard_errors["rate"], rate / std::sqrt(failures), 1e-5 * rate);
    EXPECT_EQ(found.sample_size, size);
    EXPECT_TRUE(std::isnan(found.p_value));
  }
}

TEST_F(Censored, ALargeSampleMayMixEveryKindOfLimit) {
  limits data = lifetimes(701);
  for (std::size_t i = 0; i < data.lower.size(); i += 3) {
    // Rounded limits are tied within a kind and between kinds.
    const double from = 20 * std::floor(data.lower[i] / 20), to = from + 20;
    data.lower[i] = i % 4 == 0 ? -inf : from;
    data.upper[i] = i % 4 == 1 ? inf : to;
  }
  const numbers once(data.lower.size(), 1);
  for (const char* family : {"weibull", "normal", "lognormal"}) {
    const fit_result found = fit(engine, data, family);
    const auto below = [&](double x) { return cdf(found.fitted, {&x, 1})[0]; };
    double sum = 0;
    for (std::size_t i = 0; i < once.size(); ++i) {
      sum += std::log(data.lower[i] == data.upper[i] ? pdf(found.fitted, {&data.lower[i], 1})[0]
                                                     : below(data.upper[i]) - below(data.lower[i]));
    }
    EXPECT_NEAR(found.log_likelihood, sum, 1e-8) << family;
    EXPECT_NEAR(fit(engine, censored{data.lower, data.upper, once}, family).log_likelihood, sum,
                1e-8);
  }
}

TEST_F(Censored, IntervalsWithCountsFitAsBinsDo) {
  const numbers edges{0, 2, 3, 7, inf}, seen{9, 14, 30, 6};
  const numbers lower{3, -5, 7, 2, 3, 1}, upper{7, 2, inf, 3, 7, 1}, times{10, 9, 6, 14, 20, 0};
  const fit_result found = fit(engine, censored{lower, upper, times}, "gamma");
  const fit_result binned = fit(engine, bins{edges, seen}, "gamma");
  EXPECT_NEAR(found.parameters["shape"], binned.parameters["shape"], 1e-5);
  EXPECT_NEAR(found.standard_errors["rate"], binned.standard_errors["rate"], 1e-5);
  EXPECT_NEAR(found.aic, binned.aic, 1e-8);
}

TEST_F(Censored, TheLimitsOfCountsAreIncluded) {
  const numbers values{0, 1, 2, 3}, upper{0, 1, 2, inf}, seen{109, 65, 22, 4};
  EXPECT_NEAR(fit(engine, censored{values, upper, seen}, "poisson").parameters["lambda"],
              fit(engine, counts{values, seen, true}, "poisson").parameters["lambda"], 1e-7);
}

TEST_F(Censored, ATruncationBoundsTheOpenEnds) {
  const numbers lower{3, 4, 6, -inf, 7}, upper{3, 4, 6, 2.5, inf};
  const numbers from{3, 4, 6, 2, 7}, to{3, 4, 6, 2.5, 9};
  const grid candidates{axis::parse("mu=3,5"), axis::parse("sigma=1,4")};
  const sweep_options options{{.truncate = range{2, 9}}};
  EXPECT_TRUE(
      WithinBound(divergences(engine, censored{lower, upper}, "normal", candidates, options),
                  divergences(reference, censored{from, to}, "normal", candidates, options)));
}

TEST_F(Censored, RowsOnTheDeviceFitAsEachDoesAlone) {
  constexpr int sets = 5, size = 24;
  limits all;
  for (int set = 0; set < sets; ++set) {
    const limits own = lifetimes(size, set);
    for (int i = 0; i < size; ++i) all.add(own.lower[i], set == 3 ? inf : own.upper[i]);
  }
  placed_rows lower(engine, all.lower, sets), upper(engine, all.upper, sets);
  placed_rows table(engine, fit_fields("weibull").size(), sets);
  fit_into(engine,
           data_arrays{.kind = data_kind::censored, .values = lower.view(), .upper = upper.view()},
           "weibull", table.view());
  const std::vector<fit_result> found = read_fits(table.fetch(), "weibull");
  context cpu("cpu");
  for (const int set : {0, 1, 2, 4})
    expect_same_fit(found[set], fit(cpu, lifetimes(size, set), "weibull"));
  EXPECT_EQ(found[3].status, fit_status::failed);
  EXPECT_THAT(found[3].message, ::testing::HasSubstr("every observation is censored on the right"));
}

TEST_F(Censored, AFormulaFitsAsTheBuiltInFamilyDoes) {
  const std::string own = define({"(x / scale)^(shape - 1) * exp(-(x / scale)^shape)",
                                  {{"shape", {0, inf}}, {"scale", {0, inf}}},
                                  range{0, inf}});
  limits data = lifetimes(slow_device() ? 12 : 700);
  data.add(-inf, 80);
  data.add(100, 250);
  data.add(150, 400);
  const grid candidates{axis::parse("shape=0.7,1.7,4"), axis::parse("scale=100,300")};
  const numbers exact = divergences(reference, data, "weibull", candidates);
  const numbers found = divergences(engine, data, own, candidates);
  for (std::size_t i = 0; i < exact.size(); ++i) EXPECT_NEAR(found[i], exact[i], 2e-9 * exact[i]);
  if (slow_device()) return;
  EXPECT_NEAR(fit(engine, data, own).parameters["shape"],
              fit(engine, data, "weibull").parameters["shape"], 1e-5);
}

TEST_F(Censored, FamiliesAreRanked) {
  const std::vector<std::string> names{"exponential", "weibull", "lognormal"};
  const ranking ranked = rank(engine, lifetimes(slow_device() ? 150 : 2000), names);
  ASSERT_EQ(ranked.fits.size(), 3);
  EXPECT_EQ(ranked.fits[0].family, "weibull");
  EXPECT_EQ(ranked.warning, "");
}

TEST_F(Censored, FaultsAreNamed) {
  const auto fitting = [&](const numbers& lower, const numbers& upper, const char* family,
                           const char* measure = "kl") {
    return [=, this] { fit(engine, censored{lower, upper}, family, {{measure}}); };
  };
  EXPECT_THAT(fitting({1, 5}, {2, 4}, "normal"), IsRefusedWith("observation 1", "above its upper"));
  EXPECT_THAT(fitting({1, NAN}, {2, 4}, "normal"), IsRefusedWith("NaN for its lower limit"));
  EXPECT_THAT(fitting({1, 2}, {2}, "normal"), IsRefusedWith("2 lower limits but 1 upper"));
  EXPECT_THAT(fitting({1, -3}, {1, -1}, "gamma"), IsRefusedWith("outside the support"));
  EXPECT_THAT(fitting({1, 2.2}, {1, 2.7}, "poisson"), IsRefusedWith("no whole number"));
  EXPECT_THAT(fitting({1, 2}, {4, 3}, "normal"), IsRefusedWith("from 2 to 3"));
  EXPECT_THAT(fitting({1, 2, 4}, {1, 3, 4}, "normal", "js"), IsRefusedWith("no histogram"));
}

}  // namespace
}  // namespace kullback::testing
