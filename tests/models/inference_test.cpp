#include <algorithm>
#include <random>

#include "tests/models/samples.hpp"

// Seeded simulations of what fits conclude from samples of known origin.

namespace kullback::testing {
namespace {

using generator = std::mt19937_64;

/// A model, and a draw from it.
struct origin : example {
  double (*draw)(generator&);
};

void PrintTo(const origin& self, std::ostream* out) { *out << self.family; }

template <class Distribution>
double from(generator& random, Distribution law) {
  return static_cast<double>(law(random));
}
double standard_normal(generator& random) { return from(random, std::normal_distribution()); }
double standard_exponential(generator& random) {
  return from(random, std::exponential_distribution());
}
double standard_logistic(generator& random) {
  return std::log(std::expm1(standard_exponential(random)));
}

class Inference : public ::testing::Test {
 protected:
  std::vector<numbers> samples(const origin& truth, int count, int size) {
    std::vector<numbers> all(count, numbers(size));
    for (numbers& each : all) std::ranges::generate(each, [&] { return truth.draw(random); });
    return all;
  }

  static std::vector<data_set> as_batch(const std::vector<numbers>& all) {
    std::vector<data_set> batch;
    batch.reserve(all.size());
    for (const numbers& each : all) batch.emplace_back(observations{each});
    return batch;
  }
  static std::vector<numbers> rounded(std::vector<numbers> all) {
    for (numbers& each : all) {
      for (double& value : each) value = std::round(value) + 0.;
    }
    return all;
  }
  template <class Results, class Figure>
  static double mean_of(const Results& results, Figure figure) {
    double sum = 0;
    for (const auto& result : results) sum += static_cast<double>(std::invoke(figure, result));
    return sum / static_cast<double>(results.size());
  }

  double share_rejected(const std::vector<numbers>& all, const example& model) {
    return mean_of(fit(engine, as_batch(all), model.family, model.options()),
                   [](const fit_result& result) { return result.p_value < 0.05; });
  }

  context engine{"cpu"};
  generator random{15};
};

const origin normal{{"normal", {{"mu", 50}, {"sigma", 3}}},
                    [](generator& g) { return 50 + 3 * standard_normal(g); }};
const origin heights{{"normal", {{"mu", 170}, {"sigma", 7}}},
                     [](generator& g) { return 170 + 7 * standard_normal(g); }};
const origin narrow{{"normal", {{"mu", 0.3}, {"sigma", 1}}},
                    [](generator& g) { return 0.3 + standard_normal(g); }};
const origin poisson{{"poisson", {{"lambda", 6}}},
                     [](generator& g) { return from(g, std::poisson_distribution(6.)); }};
const origin overdispersed{{"negative_binomial", {{"r", 3}, {"p", 0.25}}}, [](generator& g) {
                             return from(g, std::negative_binomial_distribution(3, 0.25));
                           }};
const origin heavy_tailed{
    {"student_t", {{"df", 3}, {"location", 0}, {"scale", 3}}},
    [](generator& g) { return 3 * from(g, std::student_t_distribution(3.)); }};
const origin skewed{{"gamma", {{"shape", 3}, {"rate", 1}}},
                    [](generator& g) { return from(g, std::gamma_distribution(3.)); }};

/// Wide enough that whole numbers leave a test some cells, and clear of 0 where that is no outcome.
const origin continuous[] = {
    normal,
    heavy_tailed,
    {{"exponential", {{"rate", 0.05}}}, [](generator& g) { return 20 * standard_exponential(g); }},
    {{"gamma", {{"shape", 8}, {"rate", 0.5}}},
     [](generator& g) { return from(g, std::gamma_distribution(8., 2.)); }},
    {{"lognormal", {{"mu", 3}, {"sigma", 0.4}}},
     [](generator& g) { return std::exp(3 + 0.4 * standard_normal(g)); }},
    {{"weibull", {{"shape", 5}, {"scale", 20}}},
     [](generator& g) { return from(g, std::weibull_distribution(5., 20.)); }},
    {{"logistic", {{"location", 5}, {"scale", 2}}},
     [](generator& g) { return 5 + 2 * standard_logistic(g); }},
    {{"cauchy", {{"location", 0}, {"scale", 3}}},
     [](generator& g) { return from(g, std::cauchy_distribution(0., 3.)); }},
    {{"loglogistic", {{"shape", 5}, {"scale", 20}}},
     [](generator& g) { return 20 * std::exp(standard_logistic(g) / 5); }},
    {{"pareto", {{"minimum", 10.3}, {"shape", 2.5}}},
     [](generator& g) { return 10.3 * std::exp(standard_exponential(g) / 2.5); }},
    {{"normal_mixture", {{"weight", 0.4}, {"mu1", 0}, {"sigma1", 2}, {"mu2", 12}, {"sigma2", 3}}},
     [](generator& g) {
       return g() % 5 < 2 ? 2 * standard_normal(g) : 12 + 3 * standard_normal(g);
     }}};

class TrueModel : public Inference, public ::testing::WithParamInterface<origin> {};
INSTANTIATE_TEST_SUITE_P(Continuous, TrueModel, ::testing::ValuesIn(continuous));

TEST_P(TrueModel, IsRejectedOnceInTwentyWhetherRoundedOrNot) {
  const bool slow = GetParam().parameters.size() > 3;
  for (const int size : {100, 1000}) {
    if (slow && size > 100) break;
    const auto all = samples(GetParam(), slow || size > 100 ? 1000 : 4000, size);
    EXPECT_NEAR(share_rejected(all, GetParam()), 0.055, 0.025) << size;
    EXPECT_NEAR(share_rejected(rounded(all), GetParam()), 0.055, 0.025) << size << ", rounded";
  }
}

TEST_P(TrueModel, HasADivergenceOfAboutZero) {
  grid truth;
  for (const auto& [name, value] : GetParam().parameters)
    truth.emplace_back(std::string(name), numbers{value});
  const auto all = samples(GetParam(), 300, 100);
  EXPECT_NEAR(
      mean_of(sweep(engine, as_batch(all), GetParam().family, truth), &sweep_result::divergence), 0,
      0.03);
}

TEST_F(Inference, KeepsItsLevelOnCountsAndUnderCoarseRounding) {
  EXPECT_NEAR(share_rejected(samples(poisson, 1500, 100), poisson), 0.055, 0.025);
  EXPECT_NEAR(share_rejected(samples(overdispersed, 1000, 1000), overdispersed), 0.055, 0.025);
  EXPECT_NEAR(share_rejected(rounded(samples(narrow, 700, 1000)), narrow), 0.055, 0.025);
}

TEST_F(Inference, KeepsItsLevelOnHundredsOfSmallCells) {
  const origin wide{{"geometric", {{"p", 0.001}}},
                    [](generator& g) { return from(g, std::geometric_distribution(0.001)); }};
  EXPECT_NEAR(share_rejected(samples(wide, 600, 4000), wide), 0.055, 0.025);
}

TEST_F(Inference, RejectsAWrongModel) {
  EXPECT_GT(share_rejected(samples(heavy_tailed, 200, 100), normal), 0.7);
  EXPECT_GT(share_rejected(samples(skewed, 200, 100), normal), 0.8);
  EXPECT_GT(share_rejected(rounded(samples(heavy_tailed, 100, 1000)), normal), 0.97);
}

TEST_F(Inference, StatesTheNoiseOfAnEstimatedDivergence) {
  const auto all = samples(normal, 400, 100);
  const auto fits = fit(engine, as_batch(all), "normal");
  const double spread = std::sqrt(
      mean_of(fits, [](const fit_result& each) { return each.divergence * each.divergence; }));
  EXPECT_THAT(fits[0].note, ::testing::EndsWith("a true model 0 +- 0.032"));
  EXPECT_NEAR(spread, 0.032, 0.01);
}

TEST_F(Inference, RanksByBicUnlessAskedForAic) {
  const auto all = samples(normal, 60, 1000);
  const auto is_mixture = [](const ranking& ranked) {
    return ranked.fits[0].family == "normal_mixture";
  };
  EXPECT_LT(mean_of(rank(engine, as_batch(all)), is_mixture), 0.05);
  EXPECT_TRUE(
      std::ranges::is_sorted(rank(engine, observations{all[0]}).fits, {}, &fit_result::bic));
  EXPECT_TRUE(std::ranges::is_sorted(
      rank(engine, observations{all[0]}, {}, {.rank_by = criterion::aic}).fits, {},
      &fit_result::aic));
}

TEST_F(Inference, TellsRoundedMeasurementsFromCounts) {
  const auto measured = [](const ranking& ranked) { return ranked.fits[0].rounded; };
  const auto people = rounded(samples(heights, 10, 200));
  EXPECT_EQ(mean_of(rank(engine, as_batch(people)), measured), 1);
  EXPECT_TRUE(measured(rank(engine, observations{people[0]}, {}, {.model = {"js"}})));
  for (const origin& counted : {poisson, overdispersed}) {
    const auto all = samples(counted, 150, 300);
    EXPECT_LT(mean_of(rank(engine, as_batch(all)), measured), 0.1) << counted.family;
  }
}

TEST_F(Inference, HoldsAContinuousFamilyToWholeNumbersOnTheirCells) {
  const numbers outcomes{3, 4, 5, 8}, seen{10, 30, 12, 1};
  const numbers edges{2.5, 3.5, 4.5, 5.5, 7.5, 8.5}, binned{10, 30, 12, 0, 1};
  const std::vector<std::string> both{"poisson", "normal"};
  for (const auto& truncate : {std::optional<range>(), std::optional(range{3, 8})}) {
    const fit_options options{.model = {.truncate = truncate}};
    const fit_result found = rank(engine, counts{outcomes, seen}, both, options).fits.at(0);
    const fit_result expected =
        fit(engine, bins{edges, binned}, "normal",
            {.model = {.truncate = truncate ? std::optional(range{2.5, 8.5}) : std::nullopt}});
    EXPECT_EQ(found.family, "normal");
    EXPECT_NEAR(found.log_likelihood, expected.log_likelihood, 1e-9);
    EXPECT_TRUE(verify_fit(counts{outcomes, seen}, options, found).passed());
  }
}

TEST_F(Inference, SaysWhenEveryFamilyIsRejected) {
  const numbers people = rounded(samples(heights, 1, 500))[0];
  EXPECT_THAT(rank(engine, observations{people}, std::vector<std::string>{"discrete"}).warning,
              ::testing::StartsWith("no family fits"));
  EXPECT_EQ(rank(engine, observations{people}).warning, "");
}

}  // namespace
}  // namespace kullback::testing
