#include <map>

#include "tests/formulas/formulas.hpp"

// Each built-in family, written as a formula, against itself.

namespace kullback::testing {
namespace {

/// As a textbook has them, without their constant factors.
const std::map<std::string_view, std::string> textbook = {
    {"poisson", "lambda^x / gamma(x + 1)"},
    {"binomial", "choose(n, x) * p^x * (1 - p)^(n - x)"},
    {"geometric", "(1 - p)^x"},
    {"negative_binomial", "gamma(x + r) / gamma(x + 1) * (1 - p)^x"},
    {"zero_inflated_poisson", "pi * (x == 0) + (1 - pi) * lambda^x * exp(-lambda) / gamma(x + 1)"},
    {"beta_binomial", "where(x <= n, choose(n, x) * beta(x + alpha, n - x + beta), 0)"},
    {"logseries", "p^x / x"},
    {"normal", "exp(-(x - mu)^2 / (2 * sigma^2))"},
    {"exponential", "exp(-rate * x)"},
    {"gamma", "x^(shape - 1) * exp(-rate * x)"},
    {"lognormal", "exp(-(log(x) - mu)^2 / (2 * sigma^2)) / x"},
    {"weibull", "x^(shape - 1) * exp(-(x / scale)^shape)"},
    {"logistic", "exp(-(x - location) / scale) / (1 + exp(-(x - location) / scale))^2"},
    {"cauchy", "1 / (1 + ((x - location) / scale)^2)"},
    {"student_t", "(1 + ((x - location) / scale)^2 / df)^(-(df + 1) / 2)"},
    {"loglogistic", "x^(shape - 1) / (1 + (x / scale)^shape)^2"},
    {"pareto", "(x >= minimum) / x^(shape + 1)"},
    {"gumbel", "exp(-(x - location) / scale - exp(-(x - location) / scale))"},
    {"beta", "x^(alpha - 1) * (1 - x)^(beta - 1)"},
    {"lomax", "(1 + x / scale)^-(shape + 1)"},
    {"burr", "x^(c - 1) / (1 + (x / scale)^c)^(d + 1)"},
    {"zeta", "(x >= minimum) / x^alpha"},
    {"normal_mixture",
     "weight / sigma1 * exp(-((x - mu1) / sigma1)^2 / 2) + (1 - weight) / sigma2 * exp(-((x - mu2) "
     "/ sigma2)^2 / 2)"}};

class AsFormula : public EveryFamily {
 protected:
  const example& family = GetParam();

  std::string call(const char* suffix) const {
    std::string text = std::string(family.family) + suffix + "(x";
    for (const auto& [name, value] : family.parameters) text += ", " + std::string(name);
    return text + ")";
  }
  family_formula with(std::string text) const {
    const family_info info = family_named(family.family);
    family_formula made{std::move(text), {}, info.support, info.discrete};
    for (const parameter_info& each : info.parameters) {
      const range domain =
          each.domain.starts_with("(-inf")                                           ? real
          : each.domain.find(", 1]") != std::string::npos || each.domain == "(0, 1)" ? unit
                                                                                     : positive;
      made.parameters.push_back({std::string(each.name), domain});
    }
    return made;
  }
  grid candidates() const {
    grid axes;
    for (const auto& [name, value] : family.parameters) {
      const bool varies = !family.is_given(name) && axes.size() < 2;
      axes.emplace_back(std::string(name),
                        varies ? numbers{family.scaled(name, value, 0.2), value,
                                         name == "minimum" ? 0.7 * value : 1.04 * value}
                               : numbers{value});
    }
    return axes;
  }
  numbers quantiles() const {
    numbers x;
    for (const double share : {1e-4, 0.1, 0.3, 0.55, 0.8, 0.95, 0.99, 1 - 1e-4}) {
      if (const double next = family.quantile(share); x.empty() || next > x.back())
        x.push_back(next);
    }
    return x;
  }
  void expect_same(const std::string& defined, const data_set& data, const model_options& options) {
    context cpu("cpu");
    EXPECT_TRUE(Agree(divergences(engine, data, defined, candidates(), {options}),
                      divergences(cpu, data, family.family, candidates(), {options})))
        << family_named(defined).summary << ", " << options.measure << ", data of kind "
        << data.index();
  }
};

TEST_P(AsFormula, SweepsAsTheBuiltInOneDoes) {
  const numbers x = quantiles(), weights(x.size(), 3);
  numbers edges = x;
  edges.push_back(inf);
  std::vector<std::string> defined{define(with(call("_pdf")))};
  if (textbook.contains(family.family)) defined.push_back(define(with(textbook.at(family.family))));
  if (compiles()) return expect_same(defined.back(), bins{edges, weights}, {"js"});

  for (const std::string& each : defined) {
    for (const char* measure : {"kl", "js", "reverse_kl", "hellinger"}) {
      // Only a built-in family knows that its last outcome is n.
      if (family.parameters[0].first == "n" && measure[0] == 'r') continue;
      expect_same(each, counts{x, weights}, {measure});
      expect_same(each, bins{edges, weights}, {measure});
    }
    expect_same(each, counts{x, weights}, {"kl", 2, range{x.front(), x.back()}});
  }
}

TEST_P(AsFormula, HasItsOwnCdf) {
  family_formula claimed = with(call("_pdf"));
  claimed.normalised = true;
  claimed.cdf = call("_cdf");
  model defined = family.as_model();
  defined.family = define(claimed);
  const numbers x = quantiles(), weights(x.size() - 1, 3);
  EXPECT_TRUE(Agree(cdf(defined, x), cdf(family.as_model(), x)));
  EXPECT_TRUE(Agree(pdf(defined, x), pdf(family.as_model(), x)));
  if (!compiles() || family.family == "gamma" || family.family == "binomial")
    expect_same(std::string(defined.family), bins{x, weights}, {});
}

TEST_P(AsFormula, FitsAsTheBuiltInOneDoes) {
  if (slow_device() && test_device() != "cpu")
    GTEST_SKIP() << "the search is the same on each back end";
  if (!textbook.contains(family.family)) GTEST_SKIP() << "no formula is written for it";
  numbers x;
  for (int i = 0; i < 120; ++i) x.push_back(family.quantile((i + 0.5) / 120));
  const fit_result found =
      fit(engine, observations{x}, define(with(textbook.at(family.family))), family.options());
  const fit_result exact = fit(engine, observations{x}, family.family, family.options());
  EXPECT_EQ(found.status, fit_status::converged);
  EXPECT_NEAR(found.aic, exact.aic, 1e-7);
  // The test refits a built-in minimum on its cells, but holds the end of a formula's support.
  EXPECT_NEAR(found.p_value, exact.p_value, family.family == "pareto" ? 1e-2 : 1e-4);
  // The components of a formula come in either order.
  if (family.family == "normal_mixture") return;
  for (const auto& [name, estimate] : found.parameters) {
    const double value = exact.parameters[name], error = exact.standard_errors[name];
    EXPECT_NEAR(estimate, value, 1e-6 * (1 + std::abs(value))) << name;
    EXPECT_THAT(found.standard_errors[name],
                ::testing::NanSensitiveDoubleNear(error, std::isnan(error) ? 0 : 1e-3 * error))
        << name;
  }
}

INSTANTIATE_TEST_SUITE_P(, AsFormula, ::testing::ValuesIn(examples()),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace kullback::testing
