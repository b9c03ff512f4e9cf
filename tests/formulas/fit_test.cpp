#include <random>

#include "tests/formulas/formulas.hpp"
#include "tests/models/tables.hpp"

namespace kullback::testing {
namespace {

using ::testing::HasSubstr;
using FormulaFit = BackendTest;

TEST_F(FormulaFit, FindsTheSignalOverItsBackground) {
  const std::string& family =
      define({"z * normal_pdf(x, mu, sigma) / (normal_cdf(2, mu, sigma) - normal_cdf(0, mu, sigma))"
              " + (1 - z) * exp(-x / tau) / (tau * (1 - exp(-2 / tau)))",
              {{"z", unit}, {"mu", real}, {"sigma", positive}, {"tau", positive}},
              range{0, 2}});
  numbers edges{0}, weights;
  std::ifstream file("examples/signal_background.csv");
  std::string line;
  for (std::getline(file, line); std::getline(file, line);) {
    edges.push_back(std::stod(line.substr(line.find(',') + 1)));
    weights.push_back(std::stod(line.substr(line.rfind(',') + 1)));
  }
  // Solved in 40-digit arithmetic.
  const std::tuple<const char*, double, double> exact[] = {
      {"z", 0.5396341667903, 0.0153264376},
      {"mu", 0.9953699027663, 0.00403429647},
      {"sigma", 0.1002975476523, 0.00377662986},
      {"tau", 1.047376627243, 0.0750824363}};
  const fit_result found = fit(engine, bins{edges, weights}, family);
  EXPECT_EQ(found.status, fit_status::converged);
  EXPECT_NEAR(found.log_likelihood, -4741.164462183, 1e-8);
  for (const auto& [name, value, error] : exact) {
    EXPECT_NEAR(found.parameters[name], value, 1e-10 * value) << name;
    EXPECT_NEAR(found.standard_errors[name], error, 1e-5 * error) << name;
  }
  EXPECT_EQ(found.degrees_of_freedom, 15);
  EXPECT_TRUE(verify_fit(bins{edges, weights}, {}, found).passed());
}

TEST_F(FormulaFit, ABatchOnTheDeviceIsAsItsDataSetsAlone) {
  constexpr std::int64_t sets = 2;
  const std::string& family = define({"q^x", {{"q", unit}}, {}, true});
  const count_samples samples(sets);
  placed_rows values(engine, samples.observed, sets),
      table(engine, fit_fields(family).size(), sets);
  fit_into(engine, data_arrays{data_kind::observations, values.view()}, family, table.view());
  const std::vector<fit_result> fits = read_fits(table.fetch(), family);
  context cpu("cpu");
  for (std::int64_t set = 0; set < sets; ++set) {
    expect_same_fit(fits[set], fit(cpu, samples[set], family));
    EXPECT_NEAR(fits[set].parameters["q"], 1 - fit(cpu, samples[set], "geometric").parameters["p"],
                1e-8);
  }
}

/// The search runs on the host, and asks a back end only for scores.
class Search : public ::testing::Test {
 protected:
  void SetUp() override {
    if (test_device() != "cpu") GTEST_SKIP() << "it is the same on each back end";
  }
  template <class Draw>
  numbers drawn(int size, Draw draw) {
    numbers x(size);
    for (double& each : x) each = draw();
    return x;
  }
  double uniform() { return (static_cast<double>(random() >> 11) + 0.5) * 0x1p-53; }
  double normal() {
    const double radius = std::sqrt(-2 * std::log(uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }

  context engine{"cpu"};
  std::mt19937_64 random{5};
};

TEST_F(Search, NeedsNoStartAtAnyScale) {
  const std::string& family = define({"exp(-(x - m)^2 / (2 * v))", {{"m", real}, {"v", positive}}});
  for (const auto& scale : {std::pair(0., 1e-10), {1.7e9, 1e3}, {-5e-7, 1e-9}, {0, 1e12}}) {
    const numbers x = drawn(500, [&] { return scale.first + scale.second * normal(); });
    for (const char* measure : {"kl", "js", "reverse_kl", "hellinger"}) {
      const fit_result found = fit(engine, observations{x}, family, {{measure}}),
                       exact = fit(engine, observations{x}, "normal", {{measure}});
      EXPECT_EQ(found.status, fit_status::converged) << scale.second << measure;
      EXPECT_NEAR(found.divergence, exact.divergence, 1e-9) << scale.second << measure;
    }
  }
}

TEST_F(Search, FindsAFaintNarrowPeak) {
  const numbers x = drawn(20000, [&] {
    return uniform() < 0.03 ? 6.283 + 0.002 * normal() : -5 * std::log(uniform());
  });
  const fit_result found = fit(engine, observations{x},
                               define({"f * normal_pdf(x, m, s) + (1 - f) * exponential_pdf(x, r)",
                                       {{"f", unit}, {"m", real}, {"s", positive}, {"r", positive}},
                                       positive}));
  for (const auto& [name, value] :
       parameter_values{{"f", 0.03}, {"m", 6.283}, {"s", 0.002}, {"r", 0.2}})
    EXPECT_NEAR(found.parameters[name], value,
                std::min(4 * found.standard_errors[name], 0.2 * value))
        << name;
}

TEST_F(Search, TakesTwelveParameters) {
  family_formula family{"exp(0", {}, range{0, 12}, true};
  numbers x{0}, weights{50};
  for (int k = 1; k <= 12; ++k) {
    const std::string name = "t" + std::to_string(k);
    family.formula += " + " + name + " * (x == " + std::to_string(k) + ")";
    family.parameters.push_back({name, real});
    x.push_back(k), weights.push_back(10 * k);
  }
  family.formula += ")";
  const fit_result found = fit(engine, counts{x, weights}, define(family));
  for (int k = 1; k <= 12; ++k) {
    EXPECT_NEAR(found.parameters["t" + std::to_string(k)], std::log(k / 5.), 1e-6);
    EXPECT_NEAR(found.standard_errors["t" + std::to_string(k)], std::sqrt(1. / 50 + 0.1 / k), 1e-4);
  }
}

TEST_F(Search, SaysWhatIsNotIdentified) {
  const numbers x = drawn(200, [&] { return -3 * std::log(uniform()); });
  const fit_result exact = fit(engine, observations{x}, "exponential");
  const fit_result factor =
      fit(engine, observations{x},
          define({"A * exp(-r * x)", {{"A", positive}, {"r", positive}}, positive}));
  EXPECT_EQ(factor.status, fit_status::boundary);
  EXPECT_THAT(factor.message, HasSubstr("A is not identified, since normalising removes it"));
  EXPECT_TRUE(std::isnan(factor.standard_errors["A"]));
  EXPECT_NEAR(factor.standard_errors["r"], exact.standard_errors["rate"], 1e-6);
  EXPECT_NEAR(factor.aic, exact.aic, 1e-8);
  const fit_result product =
      fit(engine, observations{x},
          define({"exp(-a * b * x)", {{"a", positive}, {"b", positive}}, positive}));
  EXPECT_THAT(product.message,
              ::testing::AllOf(HasSubstr("a is not identified"), HasSubstr("b is not identified")));
  EXPECT_NEAR(product.parameters["a"] * product.parameters["b"], exact.parameters["rate"], 1e-7);
}

TEST_F(Search, GainsNothingFromRoundingOnTheWayToABoundary) {
  const numbers x{2, 3, 4, 5, 6, 7, 8}, weights{5, 12, 21, 25, 20, 12, 5};
  const fit_result limit = fit(engine, counts{x, weights}, "poisson");
  for (const char* text : {"gamma(x + r) / gamma(x + 1) * (m / (m + r))^x",
                           "negative_binomial_pdf(x, r, r / (r + m))"}) {
    const fit_result found = fit(engine, counts{x, weights},
                                 define({text, {{"r", positive}, {"m", positive}}, {}, true}));
    EXPECT_EQ(found.status, fit_status::boundary) << text;
    EXPECT_EQ(found.parameters["r"], inf) << text;
    EXPECT_NEAR(found.divergence, limit.divergence, 1e-5) << text;
    EXPECT_NEAR(found.parameters["m"], limit.parameters["lambda"], 1e-3) << text;
    EXPECT_NEAR(found.standard_errors["m"], limit.standard_errors["lambda"], 1e-2) << text;
  }
}

TEST_F(Search, EndsOnCornersAndWalls) {
  numbers x = drawn(401, [&] { return 5 + (uniform() < 0.5 ? 2 : -2) * std::log(uniform()); });
  std::ranges::sort(x);
  const fit_result laplace = fit(engine, observations{x},
                                 define({"exp(-abs(x - m) / b)", {{"m", real}, {"b", positive}}}));
  EXPECT_EQ(laplace.status, fit_status::converged);
  EXPECT_NEAR(laplace.parameters["m"], x[200], 1e-8);
  EXPECT_NEAR(laplace.standard_errors["m"], 0.1, 0.04);

  x = drawn(300, [&] { return 7 * uniform(); });
  const fit_result flat =
      fit(engine, observations{x}, define({"x <= b", {{"b", positive}}, positive}));
  EXPECT_NEAR(flat.parameters["b"], std::ranges::max(x), 1e-9);
  EXPECT_GT(flat.p_value, 0.01);

  x = drawn(300, [&] { return 2 * std::pow(uniform(), 0.25) - 1; });
  const fit_result steep =
      fit(engine, observations{x}, define({"1 + a * x", {{"a", real}}, range{-1, 1}}));
  EXPECT_EQ(steep.status, fit_status::boundary);
  EXPECT_THAT(steep.message, HasSubstr("negative"));
  EXPECT_NEAR(steep.parameters["a"], 1, 1e-8);
}

TEST_F(Search, StaysInTheBasinOfAGivenStart) {
  const numbers x = drawn(300, [&] { return (uniform() < 0.7 ? -5 : 5) + normal(); });
  family_formula family{"1 / (1 + (x - m)^2)", {{"m", real}}};
  EXPECT_LT(fit(engine, observations{x}, define(family)).parameters["m"], -4);
  family.formula = "0.01 + exp(-(x - m)^2 / 2)";
  family.support = range{-20, 20};
  family.start = {{"m", 4}};
  EXPECT_NEAR(fit(engine, observations{x}, define(family)).parameters["m"], 5, 0.5);
}

TEST_F(Search, SaysWhyNothingFits) {
  const numbers x{1, 2, 3, 5};
  EXPECT_THAT(
      [&] {
        fit(engine, observations{x}, define({"x^a", {{"a", positive}}, positive}));
      },
      IsRefusedWith("no parameters fit", "a = ", "diverges"));
  EXPECT_THAT(
      [&] {
        fit(engine, observations{x}, define({"x <= b", {{"b", {0, 4}}}, positive}));
      },
      IsRefusedWith("no parameters fit", "outcome 5 is impossible"));
}

TEST_F(Search, RanksBesideBuiltInFamilies) {
  const std::vector<std::string> families{conway_maxwell(), "geometric", "poisson"};
  const ranking ranked = rank(engine, calls(), families);
  ASSERT_EQ(ranked.fits.size(), 3);
  EXPECT_EQ(ranked.fits[0].family, "poisson");
  EXPECT_EQ(ranked.fits[1].family, "cmp");
  EXPECT_GT(ranked.fits[1].log_likelihood, ranked.fits[0].log_likelihood);
  const fit_result held = fit(engine, calls(), conway_maxwell(), {.fixed = {{"nu", 1}}});
  EXPECT_NEAR(held.p_value, ranked.fits[0].p_value, 1e-7);
}

TEST_F(Search, TestsWholeNumbersBelowZero) {
  const numbers x = drawn(1000, [&] {
    return std::floor(-2 * std::log(uniform())) - std::floor(-2 * std::log(uniform()));
  });
  const fit_result found =
      fit(engine, observations{x}, define({"exp(-abs(x) / b)", {{"b", positive}}, real, true}));
  EXPECT_NEAR(found.parameters["b"], 2, 0.2);
  EXPECT_GT(found.p_value, 0.01);
  EXPECT_GT(found.degrees_of_freedom, 10);
}

}  // namespace
}  // namespace kullback::testing
