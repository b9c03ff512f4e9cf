#include "tests/formulas/formulas.hpp"

namespace kullback::testing {
namespace {

auto defining(const std::string& text) {
  return [=] { define({text, {{"rate", positive}}}); };
}

/// The formula's value at x, as a multiple of that at 1/2, where this wrapper makes it 1.
double value_of(const std::string& text, double x) {
  const model wrapped{define({"where(x == 0.5, 1, 100 + (" + text + "))", {}, range{0.25, 3}}), {}};
  const numbers both = pdf(wrapped, numbers{x, 0.5});
  return both[0] / both[1] - 100;
}

TEST(Language, HasTheUsualPrecedenceAndFunctions) {
  const double x = 1.75, pi = std::numbers::pi;
  const std::pair<const char*, double> cases[] = {
      {"-x^2", -x * x},
      {"2^-x", std::pow(2, -x)},
      {"x^x^2 / 9", std::pow(x, x * x) / 9},
      {"x ** 2 * 3", 3 * x * x},
      {"8 / x / 2 - 1 - 1", 4 / x - 2},
      {"+.5e1 * x", 5 * x},
      {"1 < x <= 2", 1},
      {"2 < x < 3", 0},
      {"(x >= 1.75) + 2 * (x > 1.75) + 4 * (x != 1)", 5},
      {"(x - 4)^3", std::pow(x - 4, 3)},
      {"(x / 3)^12", std::pow(x / 3, 12)},
      {"pi", pi},
      {"log(x) + log1p(x) + log1p(x / 20)", std::log(x) + std::log1p(x) + std::log1p(x / 20)},
      {"expm1(x) - sqrt(x)", std::expm1(x) - std::sqrt(x)},
      {"abs(1 - x^3)", x * x * x - 1},
      {"sin(x) + 2 * cos(x) + tan(x / 4)", std::sin(x) + 2 * std::cos(x) + std::tan(x / 4)},
      {"atan(x) + tanh(-x)", std::atan(x) - std::tanh(x)},
      {"gamma(x) + lgamma(9 * x)", std::tgamma(x) + std::lgamma(9 * x)},
      {"gamma(x / 4 - 1)", std::tgamma(x / 4 - 1)},
      {"beta(x, 2)", 1 / (x * (x + 1))},
      {"choose(x + 3, 2)", (x + 3) * (x + 2) / 2},
      {"erf(x) + erf(-x / 10) + erfc(-x)", std::erf(x) - std::erf(x / 10) + std::erfc(-x)},
      {"min(x, 3, 1.5) + max(exp(x), 2)", 1.5 + std::exp(x)},
      {"gamma(200 + x) / gamma(199 + x) - 200", x - 1},
      {"(x > 2) * sqrt(x - 2)", 0},
      {"poisson_pdf(x, 2) + poisson_cdf(x, 2)", 3 * std::exp(-2.)}};
  for (const auto& [text, expected] : cases)
    EXPECT_NEAR(value_of(text, x), expected, 1e-10) << text;
}

TEST(Language, NamesTheColumnAndTheCause) {
  EXPECT_THAT(defining("exp(-rat * x)"), IsRefusedWith("column 6", "'rat'", "did you mean rate?"));
  EXPECT_THAT(defining("gama(rate)"), IsRefusedWith("column 1", "did you mean gamma?"));
  EXPECT_THAT(defining("normal(x, 0, rate)"), IsRefusedWith("did you mean normal_pdf?"));
  EXPECT_THAT(defining("rate * ln(x)"), IsRefusedWith("column 8", "write log"));
  EXPECT_THAT(defining("exp(-rate * X)"), IsRefusedWith("did you mean x?"));
  EXPECT_THAT(defining("exp(-rate * k)"), IsRefusedWith("the outcome is x", "rate"));
  EXPECT_THAT(defining("e^(-rate * x)"), IsRefusedWith("exp(a)"));
  EXPECT_THAT(defining("exp(-rate x)"), IsRefusedWith("column 11", "needs its *"));
  EXPECT_THAT(defining("rate(1 - x)"), IsRefusedWith("column 5", "needs its *"));
  EXPECT_THAT(defining("rate^x / x!"), IsRefusedWith("column 11", "gamma(x + 1)"));
  EXPECT_THAT(defining("exp(−rate * x)"), IsRefusedWith("column 5", "write -"));
  EXPECT_THAT(defining("2 * (rate + x"), IsRefusedWith("column 5", "never closed"));
  EXPECT_THAT(defining("rate + x)"), IsRefusedWith("column 9", "closes nothing"));
  EXPECT_THAT(defining("rate *"), IsRefusedWith("column 7", "it ends"));
  EXPECT_THAT(defining("np.exp(rate)"), IsRefusedWith("leave out 'np.'"));
  EXPECT_THAT(defining("normal_pdf(x, rate)"),
              IsRefusedWith("normal_pdf(x, mu, sigma) takes 3 arguments, not 2"));
  EXPECT_THAT(defining("1e999 * rate"), IsRefusedWith("beyond the range"));
  EXPECT_THAT(defining("gamma_tail(x, rate, 1)"), IsRefusedWith("no function 'gamma_tail'"));
  EXPECT_THAT(defining("rate \xff"), IsRefusedWith("the byte 0xff"));
  EXPECT_THAT(defining(" "), IsRefusedWith("empty"));
  EXPECT_THAT(
      [] {
        define({.formula = "λ * x", .parameters = {{"λ", positive}}, .cdf = "λ * y"});
      },
      IsRefusedWith("the cdf, column 5"));
}

TEST(Language, HasLimits) {
  const auto nested = [](int depth) {
    return std::string(depth, '(') + "rate" + std::string(depth, ')');
  };
  EXPECT_NO_THROW(defining(nested(60))());
  EXPECT_THAT(defining(nested(61)), IsRefusedWith("more than 60 deep"));
  EXPECT_THAT(defining(std::string(3000, '-') + "rate"), IsRefusedWith("more than 60 deep"));
  EXPECT_THAT(defining("rate" + std::string(4000, ' ')), IsRefusedWith("4000 characters"));
  std::string sum = "rate", corners = "rate";
  for (int i = 0; i < 600; ++i) sum += "+x";
  for (int i = 0; i < 33; ++i) corners += "+abs(x-" + std::to_string(i) + ")";
  EXPECT_THAT(defining(sum), IsRefusedWith("more than 1000"));
  EXPECT_THAT(defining(corners), IsRefusedWith("more than 32 peaks"));
}

TEST(Definitions, AreChecked) {
  const auto refuses = [](family_formula family, const char* part) {
    EXPECT_THAT([&] { define(family); }, IsRefusedWith(part));
  };
  refuses({"x", {{"a", positive}}}, "does not use the parameter a");
  refuses({"x", {{"x", positive}}}, "is the outcome");
  refuses({"a", {{"a", positive}, {"a", unit}}}, "twice");
  refuses({"a", {{"a;", positive}}}, "needs a name");
  refuses({"a * a_se", {{"a", positive}, {"a_se", positive}}}, "a field of the results");
  refuses({"a", {{"a", {1, 1}}}}, "is empty");
  refuses({"1", {}, range{2, 1}}, "is empty");
  refuses({"1", {}, range{0.5, 3}, true}, "whole numbers");
  refuses({"1", {}, unit, false, "poisson"}, "taken");
  refuses({.formula = "a", .parameters = {{"a", unit}}, .start = {{"a", 1}}}, "starts at 1");
  refuses({.formula = "a", .parameters = {{"a", unit}}, .start = {{"b", 0.5}}}, "no parameter 'b'");
  refuses({"a", std::vector<parameter_domain>(13, {"a", unit})}, "at most 12");
}

TEST(Definitions, MayShareANameAndUseThoseOfFunctions) {
  const family_formula first{"x^beta * gamma(gamma)^x * pi^x",
                             {{"beta", unit}, {"gamma", unit}, {"pi", unit}},
                             unit,
                             false,
                             "mine"};
  EXPECT_EQ(define(first), "mine");
  EXPECT_EQ(define({"x", {}, unit, false, "mine"}), "mine#2");
  EXPECT_EQ(define(first), "mine");
  EXPECT_EQ(family_named("mine#2").name, "mine");
  EXPECT_NEAR(pdf({"mine#2", {}}, numbers{0.25})[0], 0.5, 1e-14);
  EXPECT_NEAR(cdf({"mine#2", {}}, numbers{0.5})[0], 0.25, 1e-14);
}

}  // namespace
}  // namespace kullback::testing
