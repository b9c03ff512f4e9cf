#include <cmath>
#include <numeric>
#include <random>
#include <vector>

#include "tests/support/backend_test.hpp"

namespace kullback::testing {
namespace {

using numbers = std::vector<double>;
using ::testing::DoubleNear;
using ::testing::Pointwise;

struct tested {
  numbers divergence, noise_floor, lower, p_value, q_value;
};

tested test(context& engine, const numbers& p, const numbers& q, std::int64_t bins,
            const significance_options& options = {}) {
  const std::int64_t rows = std::max(std::ssize(p), std::ssize(q)) / bins;
  tested made;
  const auto room = [&](numbers& field) {
    field.resize(rows);
    return vector_view<double>{field.data(), rows};
  };
  significance(engine, {p.data(), std::ssize(p) / bins, bins},
               {q.data(), std::ssize(q) / bins, bins},
               {room(made.divergence), room(made.noise_floor), room(made.lower), room(made.p_value),
                room(made.q_value)},
               options);
  return made;
}

struct pair_case {
  numbers p, q;
  bool model = false;
};

class Significance : public BackendTest {
 protected:
  static tested one(context& on, const pair_case& pair, significance_options options = {}) {
    options.model = pair.model;
    return test(on, pair.p, pair.q, std::ssize(pair.p), options);
  }

  /// Rows of `size` observations, whose bins have weights that fall as a power of their rank.
  numbers samples(std::int64_t rows, int bins, int size, double power) {
    numbers weights(bins), counts(rows * bins);
    for (int bin = 0; bin < bins; ++bin) weights[bin] = std::pow(bin + 1, -power);
    std::discrete_distribution<int> bin_of(weights.begin(), weights.end());
    for (std::int64_t draw = 0; draw < rows * size; ++draw)
      ++counts[draw / size * bins + bin_of(random)];
    return counts;
  }

  std::mt19937_64 random{18};
};

TEST_F(Significance, SmallTablesHaveTheirExactPValues) {
  // Fisher's lady tasting tea: 34 of the 70 ways are as extreme as 3 cups right, and 2 as 4.
  EXPECT_NEAR(one(engine, {{3, 1}, {1, 3}}).p_value[0], 34. / 70, 1e-12);
  EXPECT_NEAR(one(engine, {{4, 0}, {0, 4}}).p_value[0], 2. / 70, 1e-12);
  // Nine or more of ten coins agree in 22 of 1,024 ways.
  EXPECT_NEAR(one(engine, {{9, 1}, {0.5, 0.5}, true}).p_value[0], 22. / 1024, 1e-12);
  EXPECT_NEAR(one(engine, {{20, 0}, {0, 20}}).p_value[0] * 137846528820 / 2, 1, 1e-10);
}

TEST_F(Significance, TheNoiseFloorIsTheMeanOverTheTables) {
  // Of the 6 ways to split AABB, 2 give disjoint rows and the rest equal ones.
  EXPECT_NEAR(one(engine, {{1, 1}, {1, 1}}).noise_floor[0], std::log(2) / 3, 1e-12);
  EXPECT_NEAR(one(engine, {{1, 1}, {1, 1}}, {.base = 2}).noise_floor[0], 1. / 3, 1e-12);
  EXPECT_NEAR(one(engine, {{2, 0}, {1, 1}, true}, {"total_variation"}).noise_floor[0], 0.25, 1e-12);
}

TEST_F(Significance, WhatCannotDifferHasAPValueOfOne) {
  for (const pair_case& pair : std::vector<pair_case>{{{5, 0}, {900, 0}},
                                                      {{1, 0, 1, 0, 0}, {0, 1, 0, 1, 1}},
                                                      {{30, 60}, {10, 20}},
                                                      {{0, 7}, {0, 0.3}, true}}) {
    const tested found = one(engine, pair);
    EXPECT_NEAR(found.p_value[0], 1, 1e-6);
    EXPECT_EQ(found.lower[0], 0);
  }
}

TEST_F(Significance, AnObservationThatTheModelRulesOutRejectsIt) {
  const tested found = one(engine, {{50, 50, 1}, {1, 1, 0}, true}, {"kl"});
  EXPECT_EQ(found.p_value[0], 0);
  EXPECT_EQ(found.divergence[0], INFINITY);
  EXPECT_TRUE(std::isfinite(found.noise_floor[0]) && std::isfinite(found.lower[0]));
}

TEST_F(Significance, AnInfiniteDivergenceHasALargeFiniteLimit) {
  // Half of the reference lies in a bin that has emptied.
  const pair_case pair{{500, 0}, {300, 300}};
  const tested found = one(engine, pair, {"psi"});
  EXPECT_EQ(found.divergence[0], INFINITY);
  EXPECT_GT(found.lower[0], 2);
  EXPECT_NEAR(found.lower[0], one(reference, pair, {"psi"}).lower[0], 1e-3);
}

TEST_F(Significance, EveryMeasureAgreesWithTheReference) {
  const std::vector<pair_case> pairs{{{9, 1, 0, 3}, {2, 8, 4, 2}},
                                     {{900, 700, 650, 800}, {400, 500, 300, 350}},
                                     {{14, 2, 3, 0}, {0.2, 0.3, 0.4, 0.1}, true},
                                     {{9000, 620, 380}, {0.92, 0.05, 0.03}, true}};
  std::vector<std::string> names{"js:0.2", "renyi:0.3", "renyi:2"};
  for (const measure_info& info : measures()) names.emplace_back(info.name);
  for (const std::string& name : names) {
    for (std::size_t at = 0; at < pairs.size(); ++at) {
      SCOPED_TRACE(name + " on pair " + std::to_string(at));
      const significance_options options{.measure = name, .pseudocount = at == 0 ? 0.5 : 0};
      const tested found = one(engine, pairs[at], options),
                   exact = one(reference, pairs[at], options);
      // A root's mean is approximated, and in the reference simulated.
      const double slack = describe_measure(name).rooted ? 0.04 : at % 2 == 0 ? 1e-7 : 3e-3;
      EXPECT_NEAR(found.noise_floor[0] / exact.noise_floor[0], 1, slack);
      if (name == "cross_entropy") continue;
      EXPECT_NEAR(found.lower[0], exact.lower[0], 0.2 * exact.noise_floor[0]);
      EXPECT_LT(found.lower[0], found.divergence[0]);
    }
  }
}

TEST_F(Significance, DistantRowsHaveALowerLimitUnderRenyi) {
  const pair_case pair{{990, 10}, {10, 990}};
  const tested found = one(engine, pair, {"renyi:0.5"});
  EXPECT_NEAR(found.lower[0] / one(reference, pair, {"renyi:0.5"}).lower[0], 1, 0.01);
  EXPECT_GT(found.lower[0], 0.8 * one(reference, pair, {"renyi:0.5"}).divergence[0]);
}

TEST_F(Significance, EachWayToAPValueAgreesWithTheReference) {
  const auto expect_within = [&](const pair_case& pair, double share) {
    EXPECT_NEAR(one(engine, pair).p_value[0] / one(reference, pair).p_value[0], 1, share);
  };
  expect_within({{1, 0, 4, 1, 1, 0}, {0, 1, 1, 7, 0, 1}}, 1e-10);  // Enumerated, with single ones.
  expect_within({{3, 1e9}, {1, 3e9}}, 1e-5);
  expect_within({{5200, 4900, 3000}, {5000, 5000, 3100}}, 1e-3);  // By the gamma distribution.
  expect_within({{5e9 + 2e5, 5e9}, {1, 1}, true}, 1e-3);
  expect_within({{21, 9, 12, 4}, {11, 16, 10, 13}}, 0.1);
  expect_within({{9, 3, 6, 2, 8, 1, 4, 7, 2, 5}, {4, 8, 5, 9, 3, 6, 4, 2, 7, 6}}, 0.1);
}

TEST_F(Significance, APValueTooSmallToDrawIsABound) {
  for (const pair_case& pair : std::vector<pair_case>{{{20, 1, 0, 0, 1}, {1, 9, 8, 7, 9}},
                                                      {{12, 0, 1, 0}, {1, 3, 3, 3}, true}}) {
    const double found = one(engine, pair).p_value[0];
    EXPECT_LT(found, 1e-4);
    EXPECT_GE(found, one(reference, pair).p_value[0]);
  }
}

TEST_F(Significance, DrawnTablesGiveThePValueOfTheReference) {
  if (test_device() == "reference") GTEST_SKIP() << "it draws in another way";
  const int seeds = slow_device() ? 6 : 200;
  // Narrow counts, wide ones, single observations, and a model.
  for (const pair_case& pair :
       std::vector<pair_case>{{{15, 9, 3, 6, 2}, {11, 16, 5, 2, 4}},
                              {{700, 520, 5, 300}, {2200, 1500, 7, 850}},
                              {{1, 1, 0, 9, 0, 14, 7, 1}, {0, 0, 1, 15, 1, 9, 11, 0}},
                              {{640, 352, 8}, {0.66, 0.335, 0.005}, true}}) {
    // The number of draws, 20 / p, has the mean that the true p-value gives it.
    double inverses = 0;
    for (int seed = 0; seed < seeds; ++seed)
      inverses += 1 / one(engine, pair, {.seed = static_cast<std::uint64_t>(seed)}).p_value[0];
    EXPECT_NEAR(inverses / seeds * one(reference, pair).p_value[0], 1,
                0.08 + 3 / std::sqrt(20 * seeds));
  }
}

TEST_F(Significance, ResultsDoNotDependOnThePlaceOfARowOrOnTheThreads) {
  const std::int64_t rows = slow_device() ? 6 : 400, bins = 5;
  const numbers p = samples(rows, bins, 12, 1), q = samples(1, bins, 30, 1);
  const tested whole = test(engine, p, q, bins, {.seed = 7});
  engine.options().threads = 3;
  const tested rest = test(engine, numbers(p.begin() + 2 * bins, p.end()), q, bins, {.seed = 7});
  for (const auto field : {&tested::noise_floor, &tested::lower, &tested::p_value})
    EXPECT_EQ(numbers((whole.*field).begin() + 2, (whole.*field).end()), rest.*field);
}

TEST_F(Significance, ASmallMemoryLimitChangesNoResult) {
  if (test_device() == "reference") GTEST_SKIP() << "it has no limit";
  const std::int64_t bins = 37;
  const numbers p = samples(24, bins, 80, 0.5), q = samples(24, bins, 50, 0.5);
  const tested whole = test(engine, p, q, bins);
  context small(test_device(), {.memory_limit = 1 << 14});
  EXPECT_EQ(test(small, p, q, bins).p_value, whole.p_value);
  context host("cpu");
  EXPECT_THAT(whole.p_value, Pointwise(DoubleNear(1e-9), test(host, p, q, bins).p_value));
}

TEST_F(Significance, QValuesAreBenjaminiAndHochbergs) {
  const numbers p_values{0.04, 0.005, 0.03, 1, 0.03, 0.6};
  numbers found(6);
  q_values(engine, {p_values.data(), 6}, {found.data(), 6});
  EXPECT_THAT(found, Pointwise(DoubleNear(1e-15), numbers{0.06, 0.03, 0.06, 1, 0.06, 0.72}));
  const tested both = test(engine, {4, 0, 2, 2}, {0, 4}, 2);
  EXPECT_NEAR(both.q_value[0], 2 * both.p_value[0], 1e-15);
  const double wrong = NAN;
  EXPECT_THAT(
      [&] {
        q_values(engine, {&wrong, 1}, {found.data(), 1});
      },
      IsRefusedWith("from 0 to 1"));
}

TEST_F(Significance, WhatIsNotACountIsRefused) {
  const auto trying = [&](const numbers& p, const numbers& q,
                          const significance_options& options = {}) {
    return [=, this] { test(engine, p, q, 2, options); };
  };
  EXPECT_THAT(
      trying({1, 2, 3, 0.5}, {1, 1}),
      IsRefusedWith("p has a fractional count, 0.5, at row 1, bin 1", "number of observations"));
  EXPECT_THAT(trying({1, 2, 3, 4}, {0.25, 0.75}),
              IsRefusedWith("q has a frac", "row 0", "'model'"));
  EXPECT_THAT(trying({0.5, 2}, {1, 1}, {.model = true}), IsRefusedWith("p has a fractional"));
  EXPECT_THAT(trying({1, -2}, {1, 1}), IsRefusedWith("negative"));
  EXPECT_THAT(trying({1, 2}, {0, 0}, {.pseudocount = 1}), IsRefusedWith("q has zero total"));
  EXPECT_THAT(trying({1e17, 2}, {1, 1}), IsRefusedWith("too large a total"));
  EXPECT_THAT(trying({1, 2}, {1e308, 1e308}, {.model = true}), IsRefusedWith("extreme total"));
  const double counts[] = {1, 2};
  double out[3];
  const auto sharing = [&] {
    significance(engine, {counts, 1, 2}, {counts, 1, 2},
                 {{out, 1}, {out + 1, 1}, {out + 2, 1}, {out, 1}});
  };
  EXPECT_THAT(sharing, IsRefusedWith("overlaps"));
}

}  // namespace
}  // namespace kullback::testing
