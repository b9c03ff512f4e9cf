#include <algorithm>
#include <numeric>

#include "tests/rowwise/rows.hpp"

// Exact values, from arithmetic of many more digits. The traps are inputs that other libraries
// get wrong.

namespace kullback::testing {
namespace {

class KnownValues : public BackendTest {
 protected:
  template <class T>
  void expect(const std::vector<T>& p, const std::vector<T>& q, const divergence_options& options,
              double expected) {
    const double found = compared(engine, row_of(p).view(), row_of(q).view(), options)[0];
    if (expected == 0 || std::isinf(expected)) {
      EXPECT_EQ(found, expected);
      return;
    }
    const double r = sizeof(T) == 4 ? 1e-5 : 1e-12, e = sizeof(T) == 4 ? 1e-6 : 4e-15;
    const bool rooted = std::any_of(
        measures().begin(), measures().end(),
        [&](const measure_info& info) { return info.rooted && info.name == options.measure; });
    const double exact = rooted ? expected * expected : expected;
    EXPECT_NEAR(rooted ? found * found : found, exact, r * exact + e * std::sqrt(exact) + e * e)
        << options.measure;
  }
};

TEST_F(KnownValues, EveryMeasureInBits) {
  const std::vector p{.1, .4, .5}, q{.8, .15, .05};
  expect(p, q, {"kl", 2}, 1.92697904715522);
  expect(p, q, {"reverse_kl", 2}, 2.02164797036381);
  expect(p, q, {"jeffreys", 2}, 1.92697904715522 + 2.02164797036381);
  expect(p, q, {"psi", 2}, 1.92697904715522 + 2.02164797036381);
  expect(p, q, {"js", 2}, 0.420200570376373);
  expect(p, q, {"js_distance", 2}, std::sqrt(0.420200570376373));
  expect(p, q, {"cross_entropy", 2},
         -(.1 * std::log2(.8) + .4 * std::log2(.15) + .5 * std::log2(.05)));
  expect(p, q, {"hellinger", 2}, std::sqrt(1 - std::sqrt(.08) - std::sqrt(.06) - std::sqrt(.025)));
  expect(p, q, {"total_variation", 2}, 0.7);
  expect(p, q, {"symmetric_chi2", 2}, (.49 / .9 + .0625 / .55 + .2025 / .55) / 2);
  expect<float>({1, 1, 0, 0}, {0, 0, 3, 0}, {"symmetric_chi2"}, 1);
  expect<double>({.5, .5}, {.25, .75}, {"kl", 2}, 0.207518749639422);
  expect<double>({.5, .5}, {.25, .75}, {"reverse_kl", 2}, 0.188721875540867);
}

TEST_F(KnownValues, CloseRowsInSinglePrecision) {
  expect<float>({0.6200000047683716, 0.6499999761581421, 0.8799999952316284},
                {0.620061993598938, 0.6499349474906921, 0.8801760077476501}, {"js_distance"},
                4.445282803806342e-05);
  const std::vector<float> p{0.2199999988079071, 0.7699999809265137, 0.12999999523162842};
  expect<float>(p, {0.22002199292182922, 0.7699229717254639, 0.13002599775791168}, {},
                6.4061569905429e-09);
  expect(p, p, {}, 0);
}

TEST_F(KnownValues, Subnormals) {
  expect<double>({0.25, 0.75, 0}, {0.75, 0.25, 5e-324}, {"js"}, 0.13081203594113697);
  expect<double>({0.5, 0.5}, {1, 1e-310}, {}, 356.20754223351713);
}

TEST_F(KnownValues, EmptyBins) {
  expect<float>({0, 1, 3}, {1, 1, 2}, {}, 0.3040988310811233);
  expect<float>({2, 0, 6}, {1, 0, 1}, {}, 0.13081203594113697);
  expect<float>({1, 1, 2}, {1, 0, 3}, {}, INFINITY);
  expect<double>({1, 3, 0, 0}, {2, 1, 1, 0}, {"js"}, 0.17328679513998632);
  expect<double>({1, 1, 0, 0}, {0, 0, 1, 1}, {"js"}, 0.6931471805599453);
  expect<double>({499990, 8, 2}, {499998, 2, 0}, {.pseudocount = 0.5}, 1.2851461346429107e-05);
  expect<float>({1, -INFINITY, 0, -2}, {0.5, -INFINITY, 0.25, -1}, {.logits = true},
                0.09779908393790394);
}

TEST_F(KnownValues, Conventions) {
  expect<double>({1, 2, 5}, {40, 30, 10}, {}, 0.7312456231042853);
  expect<double>({18, 1, 1}, {1, 1, 2}, {}, 0.9572393106444506);
  expect<double>({7, 2, 1}, {1, 3, 6}, {"js_distance"}, 0.4802556484874627);
}

TEST_F(KnownValues, EntropyWhereARunningSumStalls) {
  std::vector<float> p(4097, 1);
  p[0] = 16777216;
  const double exact = 0.004304528775645178;
  EXPECT_NEAR(entropies(engine, row_of(p).view())[0], exact, 1e-5 * exact + 1e-6);
}

TEST_F(KnownValues, Errors) {
  const table<double> signed_row = row_of<double>({0.75, -0.25, 0.5});
  const table<double> rows{2, 3, {1, 2, 1, 0, 0, 0}};
  EXPECT_THAT([&] { compared(engine, signed_row.view(), rows.view().slice(0, 1)); },
              IsRefusedWith("p has a negative value, -0.25, at row 0, bin 1"));
  EXPECT_THAT([&] { entropies(engine, rows.view()); }, IsRefusedWith("zero total at row 1"));
}

TEST_F(KnownValues, Units) {
  EXPECT_EQ(unit_of("psi"), "nats");
  EXPECT_EQ(unit_of("kl", 2), "bits");
  EXPECT_EQ(unit_of("js_distance", 2), "sqrt(bits)");
  EXPECT_EQ(unit_of("hellinger", 2), "");
}

TEST_F(KnownValues, ContributionsAreNotNegativeAndSumToTheTotal) {
  using ::testing::DoubleEq;
  const double p[] = {0, 1, 3}, q[] = {2, 1, 1};
  double terms[3];
  contributions({p, 3}, {q, 3}, {terms, 3});
  EXPECT_THAT(terms, ::testing::ElementsAre(0.5, 0, DoubleEq(0.75 * std::log(3) - 0.5)));
  for (const measure_info& measure : measures()) {
    const divergence_options options{std::string(measure.name), 10, 0.5};
    contributions({p, 3}, {q, 3}, {terms, 3}, options);
    EXPECT_THAT(terms, ::testing::Each(::testing::Ge(0))) << measure.name;
    const double sum = std::accumulate(terms, terms + 3, 0.0);
    expect<double>({0, 1, 3}, {2, 1, 1}, options, measure.rooted ? std::sqrt(sum) : sum);
  }
}

}  // namespace
}  // namespace kullback::testing
