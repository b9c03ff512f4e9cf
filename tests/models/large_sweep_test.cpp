#include <algorithm>
#include <random>

#include "tests/models/samples.hpp"

// The short cuts that large sweeps take, against the reference and against small sweeps.

namespace kullback::testing {
namespace {

class LargeSweep : public BackendTest {
 protected:
  /// Holds about 150 of the candidates, and the best, to the reference.
  void compare(const data_set& data, const char* family, const grid& axes,
               const sweep_options& options = {}) {
    const numbers all = divergences(engine, data, family, axes, options);
    const sweep_result result = sweep(engine, data, family, axes, options);
    ASSERT_EQ(result.best_index, std::min_element(all.begin(), all.end()) - all.begin());
    EXPECT_EQ(result.divergence, all[result.best_index]);

    std::vector<std::int64_t> chosen{result.best_index, std::ssize(all) - 1};
    for (std::int64_t i = 0; i < std::ssize(all); i += std::ssize(all) / 150 | 1)
      chosen.push_back(i);
    grid listed;
    std::int64_t stride = options.paired ? 1 : std::ssize(all);
    for (const axis& each : axes) {
      if (!options.paired) stride /= each.size();
      numbers values;
      for (const std::int64_t i : chosen) values.push_back(each[i / stride % each.size()]);
      listed.emplace_back(std::string(each.name()), values);
    }
    numbers found;
    for (const std::int64_t i : chosen) found.push_back(all[i]);
    EXPECT_TRUE(
        WithinBound(found, divergences(reference, data, family, listed, {options.model, true})))
        << family << " " << options.model.measure;
  }

  /// The reference scores every candidate in full, so it gets fewer.
  static std::int64_t many(std::int64_t count) {
    return test_device() == "reference" ? std::min<std::int64_t>(count, 5) : count;
  }
};

template <class Distribution>
sample drawn(int count, Distribution distribution) {
  std::mt19937_64 random(6);
  sample data{numbers(count), {}};
  for (double& value : data.values) value = static_cast<double>(distribution(random));
  return data;
}

TEST_F(LargeSweep, GridsHoldNearTheMinimumAtEveryScale) {
  for (const double mean : {3., 1e3, 1e6, 1e12}) {
    const double sd = std::round(std::sqrt(mean));
    const sample data{{mean - sd, mean, mean + sd}, {1, 2, 1}};
    for (const double reach : {1e-6, 1e-2, 0.4}) {
      const auto near = [&](const char* name, double value, std::int64_t count) {
        return axis::linear(name, value * (1 - reach), value * (1 + reach), many(count));
      };
      compare(data, "poisson", {near("lambda", mean, 1203)});
      compare(data, "negative_binomial", {near("r", mean, 19), near("p", 0.5, 37)});
      compare(data, "negative_binomial", {near("p", 0.5, 3), near("r", mean, 531)});
      compare(data, "negative_binomial", {near("r", 4, 7), near("mean", mean, 45)});
      compare(data, "negative_binomial", {near("mean", mean, 3), near("r", 1e5, 29)});
      compare(data, "gamma", {near("shape", mean, 21), near("rate", 1, 35)});
      compare(data, "gamma", {near("rate", 1, 5), near("shape", mean, 43)});
      compare(data, "binomial", {{"n", {2 * mean, 2 * mean + 1}}, near("p", 0.5, 99)});
    }
  }
}

TEST_F(LargeSweep, GridsReachTheEndsOfTheirDomains) {
  for (const sample& data :
       {sample{{0}, {4}}, sample{{0, 1, 2, 3}, {4, 3, 2, 1}}, sample{{3}, {4}}}) {
    compare(data, "poisson", {axis::parse("lambda=0:4:0.125")});
    compare(data, "poisson", {{"lambda", numbers(17, 1e-310)}});
    compare(data, "negative_binomial", {{"r", {1e-310, 2, 1e18}}, axis::parse("p=0.05:1:0.05")});
    compare(data, "negative_binomial", {{"r", {1e-12, 2, 1e18}}, axis::parse("mean=0:5:0.25")});
    compare(data, "negative_binomial", {{"r", {1e-12, 2}}, axis::parse("mean=1e-200:1e100/21log")});
    compare(data, "binomial", {axis::parse("n=0:5:1"), axis::parse("p=0:1:0.05")});
    compare(data, "binomial", {axis::parse("p=0:1:0.25"), axis::parse("n=0:20:1")});
  }
}

TEST_F(LargeSweep, GridsSpanSeveralTiles) {
  compare(calls(), "negative_binomial",
          {axis::linear("r", 1, 90, many(523)),
           axis::linear("p", 0.1, 0.95, many(slow_device() ? 17 : 1031))});
}

TEST_F(LargeSweep, ARangeScoresAsTheListOfItsValues) {
  for (const char* text : {"lambda=0.001:3:0.001", "lambda=7:13.3/997"}) {
    const axis range = axis::parse(text);
    EXPECT_EQ(divergences(engine, calls(), "poisson", {range}),
              divergences(engine, calls(), "poisson", {{"lambda", values_of(range)}}));
  }
}

TEST_F(LargeSweep, SumsInterpolatedOverTheFirstParameterHold) {
  const sweep_options paired{.paired = true};
  const sample counted = drawn(300, std::negative_binomial_distribution(3, 0.05));
  const sample smooth = drawn(200, std::weibull_distribution(1.7, 2.));
  sample outlier = smooth, faint{smooth.values, numbers(200, 1)};
  outlier.values[0] = faint.values[0] = 300;
  faint.weights[0] = 1e-40;
  for (const double ratio : {1., 1 + 1e-11, 3., 1e3}) {
    const std::int64_t count = many(3001);
    const auto about = [&](const char* name, double value) {
      return axis::logarithmic(name, value / ratio, value * ratio, count);
    };
    compare(counted, "negative_binomial", {about("r", 3), axis::linear("mean", 50, 60, count)},
            paired);
    for (const sample& data : {smooth, outlier, faint})
      compare(data, "weibull", {about("shape", 1.7), axis::linear("scale", 1, 400, count)}, paired);
  }
  compare(smooth, "weibull",
          {axis::linear("shape", 1, 3, many(101)), axis::linear("scale", 1, 4, 7)});
}

TEST_F(LargeSweep, EachDataSetOfABatchHasItsOwnSums) {
  const sample first = drawn(99, std::negative_binomial_distribution(3, 0.05)),
               second = drawn(99, std::negative_binomial_distribution(9, 0.2));
  const std::vector<data_set> batch{first, second};
  for (const bool paired : {false, true}) {
    const grid axes{axis::linear("r", 2, 9, many(500)),
                    axis::linear("p", 0.03, 0.3, many(paired ? 500 : 17))};
    const auto results = sweep(engine, batch, "negative_binomial", axes, {.paired = paired});
    for (const int set : {0, 1}) {
      const sweep_result alone =
          sweep(engine, batch[set], "negative_binomial", axes, {.paired = paired});
      EXPECT_EQ(results[set].best_index, alone.best_index);
      EXPECT_NEAR(results[set].divergence, alone.divergence, bound_at(alone.divergence));
    }
  }
}

// Far out, masses that are plain differences of the tail have no correct digit.
TEST_F(LargeSweep, ThousandsOfCellsFarInTheTailsAddNoError) {
  const numbers x = values_of(axis::linear("x", -30, 30, slow_device() ? 1001 : 20'001));
  numbers bell;
  for (const double at : x) bell.push_back(std::exp(-at * at / 2));
  for (const char* measure : {"js", "reverse_kl"}) {
    const grid axes{{"mu", {0}}, {"sigma", {1, 1.3}}};
    EXPECT_TRUE(WithinBound(divergences(engine, density{x, bell}, "normal", axes, {{measure}}),
                            divergences(reference, density{x, bell}, "normal", axes, {{measure}})));
  }
}

}  // namespace
}  // namespace kullback::testing
