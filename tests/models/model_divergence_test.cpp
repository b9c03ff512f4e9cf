#include <boost/math/special_functions/digamma.hpp>
#include <numbers>
#include <numeric>

#include "tests/models/samples.hpp"

namespace kullback::testing {
namespace {

using boost::math::digamma;
using std::numbers::egamma;
using std::numbers::ln2;
using std::numbers::pi;

model make(std::string_view family, std::initializer_list<double> values,
           std::optional<range> truncate = {}) {
  const family_info info = family_named(family);
  model made{info.name, {}, truncate};
  for (const double value : values)
    made.parameters.push_back({info.parameters[made.parameters.size()].name, value});
  return made;
}

model written(std::string formula, range support, bool discrete = false) {
  return {define({std::move(formula), {}, support, discrete}), {}};
}

double log_beta(double a, double b) { return std::lgamma(a) + std::lgamma(b) - std::lgamma(a + b); }

class BetweenModels : public ::testing::Test {
 protected:
  static void expect_close(double found, double exact) {
    if (std::isinf(exact)) {
      EXPECT_EQ(found, exact);
    } else {
      EXPECT_NEAR(found, exact, 1e-9 * std::abs(exact));
    }
  }
  void expect(const model& p, const model& q, const std::string& measure, double exact) {
    SCOPED_TRACE(::testing::Message() << p.family << ", " << q.family << ", " << measure);
    expect_close(divergence(engine, p, q, {measure}), exact);
  }
  void expect_entropy(const model& p, double exact) {
    SCOPED_TRACE(p.family);
    expect_close(entropy(engine, p), exact);
  }

  context engine{"cpu"};
};

TEST_F(BetweenModels, EveryMeasureIsThatOfTheMasses) {
  const model p = make("binomial", {30, 0.3}), q = make("beta_binomial", {30, 2, 5});
  numbers outcomes(31);
  std::iota(outcomes.begin(), outcomes.end(), 0);
  const numbers left = pdf(p, outcomes), right = pdf(q, outcomes);
  std::vector<std::string> names{"js:0.1", "js:1e-9", "renyi:0.01", "renyi:0.999", "renyi:40"};
  for (const measure_info& each : measures()) names.emplace_back(each.name);
  context reference("reference");
  for (const std::string& name : names) {
    SCOPED_TRACE(name);
    double exact = 0;
    divergence(reference, matrix_view<const double>{left.data(), 1, 31}, {right.data(), 1, 31},
               {&exact, 1}, {name, 2});
    expect_close(divergence(engine, p, q, {name, 2}), exact);
  }
}

TEST_F(BetweenModels, EachFamilyMatchesTheReference) {
  context reference("reference");
  for (const example& each : examples()) {
    const model p = each.as_model();
    const model q = each.discrete() ? make("geometric", {0.2}) : make("cauchy", {1, 2});
    expect(p, q, "kl", divergence(reference, p, q));
  }
}

TEST_F(BetweenModels, NormalsAtAnyScaleAndDistance) {
  for (const double scale : {1., 1e-200, 1e100}) {
    for (const double shift : {0.75, 300.}) {
      const model p = make("normal", {0, scale}), q = make("normal", {shift * scale, scale});
      expect(p, q, "kl", shift * shift / 2);
      for (const double order : {0.25, 3.})
        expect(p, q, "renyi:" + std::to_string(order), order * shift * shift / 2);
      expect(p, q, "total_variation", std::erf(shift / std::sqrt(8.)));
      expect(p, q, "hellinger", std::sqrt(-std::expm1(-shift * shift / 8)));
    }
    expect_entropy(make("normal", {0, scale}), std::log(scale * std::sqrt(2 * pi)) + 0.5);
  }
  expect(make("normal", {1e9, 1e-6}), make("normal", {1e9, 2e-6}), "kl", ln2 - 0.375);
  expect(make("normal", {0, 1e-9}), make("normal", {5, 1e9}), "kl", std::log(1e18) - 0.5);
}

TEST_F(BetweenModels, NearlyEqualModelsKeepTheirDigits) {
  for (const double gap : {0x1p-16, 0x1p-44}) {
    const model p = make("normal", {1, 1}), q = make("normal", {1 + gap, 1});
    expect(p, q, "kl", gap * gap / 2);
    expect(p, q, "js", gap * gap / 8);
    expect(p, q, "total_variation", gap / std::sqrt(2 * pi));
    expect(make("poisson", {4}), make("poisson", {4 + gap}), "renyi:2", gap * gap / (4 + gap));
  }
  const double gap = 0x1p-42;
  expect(make("beta", {1, 0.0078125}), make("beta", {1, 0.0078125 * (1 + gap)}), "kl",
         gap * gap / 2);
  expect(make("gamma", {1, 3}), make("exponential", {3}), "kl", 0);
  expect(make("gev", {1, 2, 0}), make("gumbel", {1, 2}), "hellinger", 0);
}

TEST_F(BetweenModels, HeavyTails) {
  expect(make("cauchy", {0, 1}), make("cauchy", {3, 2}), "kl", std::log(18. / 8));
  expect(make("pareto", {2, 0.001}), make("pareto", {1, 0.003}), "kl",
         0.003 * ln2 - std::log(3.) + 2);
  expect(make("lognormal", {0, 400}), make("lognormal", {100, 400}), "kl", 1. / 32);
  expect(make("lognormal", {0, 40}), make("lognormal", {2000, 40}), "kl", 1250);
  expect_entropy(make("generalized_pareto", {1, 1, 30}), 31);
  // -zeta'(2) / zeta(2), from Glaisher's constant.
  expect_entropy(make("zeta", {2}), std::log(pi * pi / 6) + 2 * 0.569960993094532806);
  const double df = 2.001, t_entropy = (df + 1) / 2 * (digamma(df / 2 + 0.5) - digamma(df / 2)) +
                                       std::log(df) / 2 + log_beta(df / 2, 0.5);
  expect(make("student_t", {df, 0, 1}), make("normal", {0, 1}), "kl",
         df / (df - 2) / 2 + std::log(2 * pi) / 2 - t_entropy);
}

TEST_F(BetweenModels, SingularEnds) {
  for (const double a : {0.5, 0.002}) {
    const double entropy = log_beta(a, a) - 2 * (a - 1) * (digamma(a) - digamma(2 * a));
    expect_entropy(make("beta", {a, a}), entropy);
    expect(make("beta", {a, a}), make("beta", {1, 1}), "kl", -entropy);
    expect(make("gamma", {a, 1}), make("gamma", {2 * a, 1}), "kl",
           std::lgamma(2 * a) - std::lgamma(a) - a * digamma(a));
  }
  expect(make("beta", {1, 0.125}), make("beta", {1, 2}), "kl", 15 - 4 * ln2);
  expect_entropy(make("generalized_pareto", {1e12, 3, -0.9}), std::log(3.) + 0.1);
  expect_entropy(make("gev", {0.1, 0.7, -3}), std::log(0.7) - 2 * egamma + 1);
}

TEST_F(BetweenModels, DifferingSupports) {
  const model wait = make("exponential", {1}), bell = make("normal", {0, 1});
  const model half = make("normal", {0, 1}, range{0, inf}),
              rest = make("normal", {0, 1}, range{-inf, 0});
  expect(wait, bell, "kl", std::log(2 * pi) / 2);
  expect(half, bell, "kl", ln2);
  expect(half, bell, "total_variation", 0.5);
  expect(half, rest, "js", ln2);
  expect(half, rest, "renyi:0.5", inf);
  expect(bell, wait, "kl", inf);
  expect(bell, make("generalized_pareto", {-1e6, 1e6, 0}), "kl", inf);
  expect(make("poisson", {0}), make("binomial", {3, 0.5}), "kl", 3 * ln2);
  expect(make("poisson", {1}), make("binomial", {500, 0.002}), "kl", inf);
  // Both end at 3, but for rounding.
  const model short_tail = make("generalized_pareto", {0, 0.3, -0.1});
  const model shorter = make("generalized_pareto", {0, 0.75, -0.25});
  expect(short_tail, shorter, "jeffreys", 0.9);
}

TEST_F(BetweenModels, ATailThatOutweighsTheOtherIsInfinite) {
  const model bell = make("normal", {0, 1});
  expect(make("cauchy", {0, 1}), bell, "kl", inf);
  expect(make("student_t", {2, 0, 1}), bell, "cross_entropy", inf);
  expect(make("student_t", {1e4, 0, 1}), make("gumbel", {0, 1}), "kl", inf);
  expect(make("student_t", {1e4, 0, 1}), bell, "renyi:1.01", inf);
  expect(make("exponential", {1}), make("exponential", {2}), "renyi:2", inf);
  expect(make("gamma", {1, 1}), make("gamma", {2, 1}), "renyi:2", inf);
  expect(make("zeta", {2}), make("geometric", {0.1}), "kl", inf);
  expect(make("gumbel", {20, 0.25}), make("laplace", {-10, 10}), "cross_entropy",
         std::log(20.) + (30 + egamma / 4) / 10);
  // Its -log q overflows long before p has gone.
  expect(make("normal", {0, 30}), make("gumbel", {0, 1}), "kl", std::exp(450.));
}

TEST_F(BetweenModels, LargeAndSmallCounts) {
  expect(make("poisson", {1e12}), make("poisson", {1e12 + 1e6}), "renyi:2", 1 / (1 + 1e-6));
  expect_entropy(make("poisson", {1e-20}), 1e-20 * (1 - std::log(1e-20)));
  expect_entropy(make("geometric", {1e-12}), 1 - std::log(1e-12));
}

TEST_F(BetweenModels, FormulasAreNormalised) {
  expect(written("exp(-x^2 / 2)", {-inf, inf}), make("normal", {1e-6, 1}), "kl", 5e-13);
  expect(written("1 / (1 + x^2)", {-inf, inf}), written("exp(-x^2)", {-inf, inf}), "kl", inf);
  expect(written("3^x / gamma(x + 1)", {0, inf}, true), make("poisson", {6}), "kl", 3 - 3 * ln2);
  expect(written("abs(x - 1) < 0.5", {-inf, inf}), written("1 + 0 * x", {0, 4}), "kl", 2 * ln2);
  expect(written("1e7^x / gamma(x + 1)", {0, inf}, true), make("poisson", {2e7}), "kl",
         1e7 * (1 - ln2));
  expect_entropy(written("1 / sqrt(x * (1 - x))", {0, 1}), std::log(pi / 4));
  expect_entropy(written("x^-1.01", {1, inf}), std::log(100.) + 101);
  expect_entropy(written("2^-abs(x)", {-inf, inf}, true), std::log(3.) + 4 * ln2 / 3);
}

TEST_F(BetweenModels, SaysWhatCannotBeCompared) {
  const auto refusal = [&](const model& q, const divergence_options& options, const char* words) {
    EXPECT_THAT([&] { divergence(engine, make("poisson", {2}), q, options); },
                ::testing::ThrowsMessage<invalid_input>(::testing::HasSubstr(words)));
  };
  refusal(make("normal", {0, 1}), {}, "one is discrete and the other continuous");
  refusal(make("poisson", {-1}), {}, "poisson needs lambda");
  refusal(make("poisson", {1}), {.pseudocount = 1}, "models take no pseudocount");
}

}  // namespace
}  // namespace kullback::testing
