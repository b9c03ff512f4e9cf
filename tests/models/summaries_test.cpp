#include <numeric>
#include <random>

#include "tests/formulas/formulas.hpp"
#include "tests/scale/tuned.hpp"

// The top k, profiles and the confidence region, against what the stored divergences give.

namespace kullback::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

class Summaries : public BackendTest {
 protected:
  /// On a card, in tiles that end within rows of the grid.
  Summaries() {
    if (test_device() == "cuda") engine = tuned("model_tile_threads=4096");
  }

  void check(std::span<const data_set> batch, std::string_view family, const grid& axes,
             std::int64_t top, sweep_options options = {}) {
    SCOPED_TRACE(std::string(family) + ", top " + std::to_string(top));
    const std::int64_t count = count_candidates(axes, options.paired);
    numbers all(count * batch.size());
    sweep_options stored = options;
    stored.divergences = all;
    sweep(engine, batch, family, axes, stored);
    options.top = top;
    for (const axis& each : axes) {
      if (!options.paired) options.profiles.push_back(each.name());
    }
    const std::vector<sweep_result> results = sweep(engine, batch, family, axes, options);
    for (std::size_t set = 0; set < batch.size(); ++set) {
      if (results[set].error.empty()) {
        check_one(results[set], std::span(all).subspan(set * count, count), axes, options);
      } else {
        EXPECT_THAT(results[set].top, IsEmpty());
        EXPECT_THAT(results[set].profiles, IsEmpty());
      }
    }
  }

  static void check_one(const sweep_result& result, std::span<const double> all, const grid& axes,
                        const sweep_options& options) {
    std::vector<std::int64_t> order(all.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](std::int64_t index) { return all[index]; });
    ASSERT_EQ(std::ssize(result.top), std::min(options.top, std::ssize(all)));
    for (std::size_t rank = 0; rank < result.top.size(); ++rank) {
      ASSERT_EQ(result.top[rank].index, order[rank]) << rank;
      ASSERT_EQ(result.top[rank].divergence, all[order[rank]]) << rank;
    }
    std::size_t stride = all.size();
    for (const axis& each : options.paired ? grid() : axes) {
      stride /= each.size();
      numbers least(each.size(), inf);
      for (std::size_t index = 0; index < all.size(); ++index) {
        double& own = least[index / stride % least.size()];
        own = std::min(own, all[index]);
      }
      EXPECT_EQ(result.profiles.at(each.name()), least) << each.name();
    }
  }

  const sample kicks{{0, 1, 2, 3, 4}, {109, 65, 22, 3, 1}}, spread{{0, 2, 9}, {5, 3, 1}};
  const std::vector<data_set> one{kicks}, three{spread, observations{}, kicks};
};

TEST_F(Summaries, AreThoseOfTheStoredDivergences) {
  const int side = slow_device() ? 67 : 301;
  const axis r = axis::logarithmic("r", 0.1, 50, side), p = axis::linear("p", 0.05, 1, side + 6);
  for (const char* measure : {"kl", "hellinger"}) {
    check(one, "negative_binomial", {r, p}, 7, {{measure}});
    check(three, "negative_binomial", {p, r}, 1, {{measure, 2}});
  }
  check(one, "negative_binomial", {r, p}, 3000);
  check(three, "poisson", {axis::linear("lambda", 3, 0.1, 9001)}, 20);
  check(three, "poisson", {axis::linear("lambda", 0.1, 3, 5)}, 20);
  check(one, "negative_binomial", {{"r", {1, 9}}, axis::linear("mean", 0.1, 3, 4500)}, 5);
  check(one, "negative_binomial", {axis::linear("mean", 0.1, 3, 4500), {"r", {1, 9}}}, 5);
  check(one, "negative_binomial", {r, axis::linear("p", 0.1, 0.9, side)}, 9, {.paired = true});
  check(three, "normal_mixture",
        {axis::linear("mu2", 1, 4, 7),
         {"weight", {0.3, 0.6}},
         {"sigma1", {1}},
         axis::linear("mu1", -1, 1, 33),
         axis::linear("sigma2", 1, 3, 5)},
        12, {{"js"}});
}

TEST_F(Summaries, PutTiesAndInfinitiesInTheOrderOfTheirIndices) {
  check(one, "poisson", {{"lambda", numbers(5000, 0.6)}}, 3);
  check(three, "binomial", {axis::stepped("n", 1, 6, 1), axis::linear("p", 0, 1, 101)}, 400);
}

TEST_F(Summaries, ServeAFormulaAndPairedData) {
  const int side = slow_device() ? 9 : 150;
  check(three, conway_maxwell(),
        {axis::linear("lambda", 0.3, 2, side), axis::linear("nu", 0.5, 2, side + 2)}, 4,
        {{"hellinger"}});
  const numbers lower{2, 3, 5, 8, 0}, upper{2, inf, 7, 8, 1}, exposure{1, 2, 0.5, 3, 1};
  check(std::vector<data_set>{censored{lower, upper}}, "weibull",
        {axis::linear("shape", 0.5, 3, 31), axis::linear("scale", 2, 9, 17)}, 6);
  check(std::vector<data_set>{exposed{lower, exposure}}, "negative_binomial",
        {axis::linear("r", 0.5, 3, 31), axis::linear("mean", 2, 9, 17)}, 6);
}

TEST_F(Summaries, TheRegionIsWhatTheLikelihoodRatioTestAccepts) {
  // 122 deaths in 200 years: 2 (122 log(0.61 / m) + 200 (m - 0.61)) = 3.841 at 0.5080 and 0.7247.
  const grid lambda{axis::stepped("lambda", 0.01, 2, 0.01)};
  numbers all(200);
  for (const std::optional<double> base : {std::optional<double>(), {2}}) {
    const sweep_options options{.model = {.base = base}, .divergences = all};
    const sweep_result result = sweep(engine, kicks, "poisson", lambda, options);
    EXPECT_EQ(result.sample_size, 200);
    const std::vector<bool> inside = region(result, lambda, options);
    for (int i = 0; i < 200; ++i)
      EXPECT_EQ(inside[i], lambda[0][i] > 0.508 && lambda[0][i] < 0.7247);
  }
  // Two parameters vary, so 2 n (D - least) reaches -2 log(1 - level).
  const grid two{{"r", {1, 2}}, {"mean", {0.5, 0.6}}}, held{{"r", {2, 2}}, {"mean", {0.6}}};
  const sweep_result best = sweep(engine, kicks, "negative_binomial", two);
  EXPECT_NEAR(region_limit(best, two, {}, 0.99), best.divergence - std::log(0.01) / 200, 1e-14);
  EXPECT_EQ(region_limit(best, held), best.divergence);
}

TEST_F(Summaries, SayWhatCannotBeGiven) {
  const grid two{{"r", {1, 2}}, {"mean", {0.5, 0.6}}};
  const auto sweeping = [&](const sweep_options& options) {
    return [&, options] { sweep(engine, kicks, "negative_binomial", two, options); };
  };
  EXPECT_THAT(sweeping({.top = -1}), IsRefusedWith("top", "-1"));
  EXPECT_THAT(sweeping({.profiles = {"p"}}), IsRefusedWith("'p'", "r, mean"));
  EXPECT_THAT(sweeping({.paired = true, .profiles = {"r"}}), IsRefusedWith("paired"));
  const sweep_result best = sweep(engine, kicks, "negative_binomial", two);
  EXPECT_THAT([&] { region_limit(best, two, {}, 95); }, IsRefusedWith("level", "95"));
  EXPECT_THAT([&] { region_limit(best, two, {"js"}); }, IsRefusedWith("kl", "js"));
  EXPECT_THAT([&] { region(best, two, {}); }, IsRefusedWith("each candidate"));
  const sweep_result weighed = sweep(engine, sample{{0, 1}, {0.5, 0.25}}, "negative_binomial", two);
  EXPECT_THAT([&] { region_limit(weighed, two); }, IsRefusedWith("sample size"));
  EXPECT_THAT(candidate_at(two, 2), ElementsAre(2, 0.5));
  EXPECT_THAT([&] { candidate_at(two, 2, true); }, IsRefusedWith("2 candidates"));
}

TEST_F(Summaries, HellingerCountsTheMassOutsideTheDataAndHasNoUnit) {
  // A geometric with p = 1/2 gives the outcomes 0 and 2 the masses 1/2 and 1/8.
  const sample data{{0, 2}, {1, 1}};
  const sweep_result swept = sweep(engine, data, "geometric", {{"p", {0.5}}}, {{"hellinger", 2}});
  EXPECT_NEAR(swept.divergence, 0.5, 1e-14);
  // A mass of 1e-19 has a root that counts.
  const numbers edges{-inf, 9, 10}, weights{1, 1};
  const double far = (std::erfc(9 / std::sqrt(2.)) - std::erfc(10 / std::sqrt(2.))) / 2;
  for (const std::string& normal :
       {std::string("normal"),
        define({"normal_pdf(x, mu, sigma)", {{"mu", real}, {"sigma", positive}}})}) {
    EXPECT_NEAR(
        sweep(engine, bins{edges, weights}, normal, {{"mu", {0}}, {"sigma", {1}}}, {{"hellinger"}})
            .divergence,
        std::sqrt(1 - std::sqrt(0.5) - std::sqrt(far / 2)), 1e-13);
  }
}

}  // namespace
}  // namespace kullback::testing
