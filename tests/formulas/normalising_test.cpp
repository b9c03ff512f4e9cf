#include "tests/formulas/formulas.hpp"

namespace kullback::testing {
namespace {

using std::lgamma;
using std::log;
constexpr double pi = std::numbers::pi;

/// A formula whose mass in the cell from `lower` to `upper`, or at the outcome `lower`, is known.
struct known_mass {
  const char* name;
  std::string formula;
  double a;
  range support;
  bool discrete;
  double lower, upper, log_mass;
  bool on_gpu = false;

  friend void PrintTo(const known_mass& self, std::ostream* out) { *out << self.name; }
};

const known_mass known_masses[] = {
    {"Overflowing", "a^x / gamma(x + 1)", 200, positive, true, 190, 0,
     190 * log(200) - 200 - lgamma(191)},
    {"FarFromTheData", "a^x / gamma(x + 1)", 1e5, positive, true, 3, 0, 3 * log(1e5) - 1e5 - log(6),
     true},
    {"Zeta", "x^-a", 2, {1, inf}, true, 1, 0, log(6 / (pi * pi))},
    // zeta(1.01) = 100.57794333849687...
    {"BarelyConvergent", "x^-a", 1.01, {1, inf}, true, 1, 0, -log(100.577943338497), true},
    {"YuleSimon", "beta(x, a + 1)", 0.3, {1, inf}, true, 1, 0, log(0.3 / 1.3), true},
    {"SecondModeFarOut", "3^x * exp(-3) / gamma(x + 1) + a^x * exp(-a) / gamma(x + 1)", 5000,
     positive, true, 0, 0, -3 - log(2), true},
    {"OnlyEvenCounts", "(1 + (-1)^x) * a^x / gamma(x + 1)", 300, positive, true, 300, 0,
     log(2) + 300 * log(300) - 300 - lgamma(301)},
    {"AllWholeNumbers", "exp(-abs(x - a) / 2)", -3, real, true, -3, 0, log(std::tanh(0.25))},
    {"SlowGeometric", "a^x", 1 - 0x1p-24, positive, true, 0, 0, log(0x1p-24)},
    {"LongFiniteSum", "a + x", 1, {0, 999999}, true, 0, 0, -log(500000.5e6)},
    {"NarrowPeak", "1 + 0 * x^2 + 1e6 * exp(-((x - a) / 1e-6)^2)", 0.377, unit, false, 0.3, 0.4,
     log((0.1 + std::sqrt(pi)) / (1 + std::sqrt(pi))), true},
    {"NarrowGammaPeak", "1 + gamma_pdf(x, 1e5, 1e5 / a) * (1 + 0 * x)", 0.377, unit, false, 0.3,
     0.4, log(1.1 / 2)},
    {"NarrowLorentzian", "1 / (1 + ((x - a) / 1e-5)^2)", 5, real, false, 0, 5,
     log(std::atan(5e5) / pi)},
    {"NarrowBox", "1 + 1e5 * (abs(x - a) < 1e-5)", 0.377, unit, false, 0.3, 0.4, log(2.1 / 3)},
    {"NarrowTwins", "1 + (x - a)^2 * exp(-(x - a)^2 * 1e10) * 1e15", 0.3, unit, false, 0.5, 1,
     log(0.5 / (1 + std::sqrt(pi) / 2))},
    {"CurvedCondition",
     "1 + 1e4 * (abs(x + x^3 - a) < 1e-4)",
     2,
     {0, 3},
     false,
     2,
     3,
     -log(3.5 + 2.7e-10)},
    {"PoleAtZero", "x^(a - 1) * (1 + 0 * x)", 0.02, unit, false, 0, 0.5, 0.02 * log(0.5)},
    {"PoleAtOne", "(1 - x)^(a - 1)", 0.1, unit, false, 0.5, 1, 0.1 * log(0.5), true},
    {"Arcsine", "1 / sqrt(a^2 - x^2)", 1, {-1, 1}, false, 0.5, 1, -log(3)},
    {"MovingPole", "(x > a) * exp(-sqrt(x - a)) / sqrt(x - a)", 2, real, false, 3, inf, -1},
    {"HeavyTail", "x^-a", 1.01, {1, inf}, false, 1e6, inf, -0.01 * log(1e6)},
    {"LateCutoff",
     "x^-1.5 * exp(-x / a)",
     1e12,
     {1, inf},
     false,
     1,
     4,
     log(0.5) + std::sqrt(pi) * 1e-6 + (pi / 2 - 3) * 1e-12},
    {"FarInATail", "exp(-x - exp(-x)) * a^x", 1, real, false, -inf, -7, -std::exp(7.)},
    {"Planck", "x^3 / (exp(x / a) - 1)", 1e12, positive, false, 5e13, inf,
     log(15 / std::pow(pi, 4)) - 50 + log(125000 + 7500 + 300 + 6)},
    {"LargeOffset", "1 / (exp(x - a) + exp(a - x))", 1e6, real, false, 1e6, inf, -log(2)},
    {"PeakAtBothEnds", "exp(a * cos(x))", 500, {0, 2 * pi}, false, 0, pi, -log(2)}};

class KnownMass : public BackendTest, public ::testing::WithParamInterface<known_mass> {};

TEST_P(KnownMass, IsFound) {
  const known_mass& known = GetParam();
  if (compiles() && !known.on_gpu) GTEST_SKIP() << "the GPU runs the same quadrature";
  const std::string& family = define({known.formula, {{"a", real}}, known.support, known.discrete});
  const numbers edges{known.lower, known.discrete ? known.lower + 0.5 : known.upper}, one{1};
  EXPECT_TRUE(
      Agree(divergences(engine, bins{edges, one}, family, {{"a", {known.a}}}), {-known.log_mass}));
}

INSTANTIATE_TEST_SUITE_P(, KnownMass, ::testing::ValuesIn(known_masses),
                         ::testing::PrintToStringParamName());

class Faults : public BackendTest {
 protected:
  auto sweeping(const family_formula& family, const numbers& values) {
    return [=, this] { sweep(engine, counts{x, weights}, define(family), {{"a", values}}); };
  }
  const numbers x{1, 2, 3}, weights{5, 3, 1};
};

TEST_F(Faults, NameTheCandidate) {
  EXPECT_THAT(sweeping({"x^-a", {{"a", real}}, range{1, inf}, true}, {3, 2, 1, 0.5}),
              IsRefusedWith("candidate 2", "a = 1,", "sum diverges"));
  EXPECT_THAT(sweeping({"1 + a * (x - 1)", {{"a", real}}, range{0, 4}}, {0, 1, 1.01}),
              IsRefusedWith("candidate 2", "a = 1.01", "negative"));
  if (compiles()) return;
  EXPECT_THAT(sweeping({"x^a", {{"a", real}}, range{0, 4}}, {0, -1}),
              IsRefusedWith("a = -1", "integral diverges at x = 0"));
  EXPECT_THAT(sweeping({"exp(-x) + a", {{"a", real}}, positive}, {1e-30}),
              IsRefusedWith("diverges towards x = inf"));
  // Its denominator overflows long before its numerator.
  EXPECT_THAT(sweeping({"exp(a * x) / (1 + x^2)^2", {{"a", real}}, positive}, {0.1}),
              IsRefusedWith("diverges"));
  EXPECT_THAT(sweeping({"exp(-a * x)", {{"a", real}}}, {1}),
              IsRefusedWith("diverges towards x = -inf"));
  EXPECT_THAT(sweeping({"sqrt(x - a)", {{"a", real}}, range{0, 4}}, {0, 0.5}),
              IsRefusedWith("a = 0.5", "NaN"));
  EXPECT_THAT(sweeping({"normal_pdf(x, 0, a)", {{"a", real}}}, {1, -1}),
              IsRefusedWith("a = -1", "NaN"));
  EXPECT_THAT(sweeping({"(1 - a) * normal_pdf(x, 0, 1) + a * normal_pdf(x, 2, 1)", {{"a", real}}},
                       {0.5, 1.1}),
              IsRefusedWith("a = 1.1", "negative"));
  EXPECT_THAT(sweeping({"(2 + cos(a * x)) / x^1.5", {{"a", real}}, range{1, inf}, true}, {1}),
              test_device() == "reference" ? IsRefusedWith("") : IsRefusedWith("1e-9"));
}

TEST_F(Faults, FalseClaimsAreFoundOut) {
  family_formula claimed{"exp(-a * x)", {{"a", positive}}, positive};
  claimed.normalised = true;
  EXPECT_THAT(sweeping(claimed, {1, 2}),
              IsRefusedWith("declared normalised", "a = 2", "0.5, not 1"));
  EXPECT_THAT(
      [&] {
        fit(engine, counts{x, weights}, define(claimed));
      },
      IsRefusedWith("declared normalised"));
  EXPECT_THAT(([&] {
                pdf({define(claimed), {{"a", 4}}}, x);
              }),
              IsRefusedWith("a = 4", "0.25, not 1"));
  claimed.normalised = false;
  claimed.cdf = "1 - exp(-x / a)";
  EXPECT_THAT(sweeping(claimed, {1, 2}), IsRefusedWith("agree with its cdf", "a = 2"));

  // Only the best candidate is wrong, and it is too rare to be in the sample.
  numbers many(slow_device() ? 200 : 5000, 9);
  many[137] = 0.6;
  claimed = {"a * exp(-a * x) * where(a < 1, 1.001, 1)",
             {{"a", positive}},
             positive,
             false,
             "formula",
             true};
  EXPECT_THAT(sweeping(claimed, many), IsRefusedWith("candidate 137", "1.001"));
}

}  // namespace
}  // namespace kullback::testing
