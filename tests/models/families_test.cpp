#include <random>

#include "tests/models/samples.hpp"

// Every family against the Boost.Math reference, across its domain.

namespace kullback::testing {
namespace {

/// Paired candidates, each parameter up to `decades` from the example's on its own scale.
grid scattered(const example& near, double decades, int count) {
  std::mt19937_64 random(11);
  std::uniform_real_distribution<double> shift(-decades, decades);
  grid axes;
  for (const auto& [name, value] : near.parameters) {
    numbers values(count);
    for (double& each : values) {
      const double factor = std::pow(10., shift(random));
      const bool share = name == "p" || name == "pi" || name == "weight";
      const bool line = name.starts_with("mu") || name == "location";
      const bool is_index =
          name == "shape" && (near.family == "gev" || near.family == "generalized_pareto");
      each = name == "n" ? std::ceil(value * std::max(factor, 0.5) / std::max(factor / 8, 1.))
             : share     ? value * factor / (1 - value + value * factor)
             : line      ? value + 3 * std::log10(factor)
             : is_index  ? value + std::log10(factor)
                         : near.scaled(name, value, factor);
    }
    axes.emplace_back(std::string(name), values);
  }
  return axes;
}

class Families : public EveryFamily {
 protected:
  void compare(const data_set& data, std::optional<range> truncate = {}) {
    for (const char* measure : {"kl", "js", "reverse_kl", "hellinger"}) {
      for (const double decades : {0.2, 2.}) {
        const grid axes = scattered(GetParam(), decades, 11);
        const sweep_options options{{.measure = measure, .truncate = truncate}, true};
        EXPECT_TRUE(WithinBound(divergences(engine, data, GetParam().family, axes, options),
                                divergences(reference, data, GetParam().family, axes, options)))
            << measure << " within " << decades << " decades";
      }
    }
  }

  numbers draws(int count) const {
    std::mt19937_64 random(5);
    numbers values(count);
    for (double& value : values)
      value = GetParam().quantile(std::uniform_real_distribution<double>()(random));
    return values;
  }
};

TEST_P(Families, MatchTheReferenceOnObservations) { compare(observations{draws(37)}); }

TEST_P(Families, MatchTheReferenceOnBinsFromNarrowToOpen) {
  const double median = GetParam().quantile(0.5), far = GetParam().quantile(0.999);
  const double unit = GetParam().family == "beta" ? 0.004 : 1;
  const numbers edges{
      -inf,           median + unit,   median + (GetParam().discrete() ? 2 : unit + 1e-9),
      far + 2 * unit, far + 40 * unit, inf};
  const numbers weights{50, 3, 30, 0.5, GetParam().parameters[0].first == "n" ? 0. : 1.};
  compare(bins{edges, weights});
}

TEST_P(Families, MatchTheReferenceWhenTruncated) {
  numbers values = draws(29);
  const double lower = GetParam().quantile(0.35);
  std::erase_if(values, [&](double x) { return x < lower; });
  compare(observations{values}, range{lower, inf});
}

INSTANTIATE_TEST_SUITE_P(Every, Families, ::testing::ValuesIn(examples()),
                         ::testing::PrintToStringParamName());

class Extremes : public BackendTest {
 protected:
  void compare(const data_set& data, const char* family, const grid& axes,
               const model_options& options = {}) {
    EXPECT_TRUE(WithinBound(divergences(engine, data, family, axes, {options}),
                            divergences(reference, data, family, axes, {options})))
        << family << " " << options.measure;
  }
};

TEST_F(Extremes, HugeCounts) {
  const sample data{{3e14 - 2e7, 3e14, 3e14 + 1, 3e14 + 1.5e7}, {1, 3, 2, 1}};
  for (const char* measure : {"kl", "js"}) {
    compare(data, "poisson", {{"lambda", {3e14 - 3e7, 3e14 + 5, 1e300, 1e-300}}}, {measure});
    compare(data, "binomial", {{"n", {1e15, 1e15 + 7}}, {"p", {0.3, 0.30000002}}}, {measure});
    compare(data, "negative_binomial",
            {{"r", {1e14 / 3, 1e14 / 3 + 1e7}}, {"p", {0.1, 0.10000001}}}, {measure});
    compare(data, "negative_binomial", {{"r", {1e-9, 0.3, 1e13, 1e22}}, {"mean", {3e14, 2.9e14}}},
            {measure});
  }
  compare(sample{{4e6, 4.1e6}, {1, 1}}, "beta_binomial",
          {{"n", {1e7}}, {"alpha", {1e-3, 2, 4e12}}, {"beta", {3, 6e12}}});
}

TEST_F(Extremes, TailsOfHugeCounts) {
  for (const double mean : {3e4, 4e7, 1e9}) {
    const double sd = std::round(std::sqrt(mean));
    const numbers edges{0,         mean - 5 * sd, mean - sd,      mean,
                        mean + 30, mean + 2 * sd, mean + 20 * sd, inf};
    const numbers weights{1, 5, 9, 2, 9, 3, 1};
    compare(bins{edges, weights}, "poisson", {{"lambda", {mean, mean + sd / 3}}});
    compare(bins{edges, weights}, "gamma", {{"shape", {mean}}, {"rate", {1}}});
    compare(bins{edges, weights}, "binomial", {{"n", {4 * mean}}, {"p", {0.25}}});
    compare(bins{edges, weights}, "negative_binomial", {{"r", {mean}}, {"p", {0.5}}});
  }
}

TEST_F(Extremes, WideCellsOfABetaBinomial) {
  const numbers edges{0, 1, 300, 900, 1200, 2500, 4000, 4700, 5000, inf};
  const numbers weights{1, 5, 9, 2, 9, 3, 1, 2, 1}, shapes{1e-9, 0.015, 0.7, 40, 1e4};
  compare(bins{edges, weights}, "beta_binomial",
          {{"n", {5000}}, {"alpha", shapes}, {"beta", shapes}});
}

TEST_F(Extremes, ShapesNearTheirLimits) {
  const numbers edges{0.25, 1, 1 + 1e-9, 4, 30, inf}, weights{5, 1, 4, 2, 1};
  const numbers shapes{-1e-3, -1e-9, -1e-200, 0, 5e-324, 1e-17, 1e-6};
  const sample seen{{0.3, 1, 2.5, 40}, {}};
  for (const data_set& data : {data_set(bins{edges, weights}), data_set(seen)}) {
    compare(data, "gev", {{"location", {2}}, {"scale", {3}}, {"shape", shapes}});
    compare(data, "generalized_pareto", {{"threshold", {0}}, {"scale", {3}}, {"shape", shapes}});
    compare(data, "lomax", {{"shape", {1e-9, 1e14}}, {"scale", {1e-9, 3e14}}});
    compare(data, "burr", {{"c", {2}}, {"d", {1e14}}, {"scale", {5e7}}});
    compare(data, "burr", {{"c", {1e9}}, {"d", {2e-9}}, {"scale", {0.2}}});
  }
  compare(sample{{1, 2, 900, 1e12}, {5, 3, 1, 1}, true}, "zeta",
          {{"alpha", {1 + 1e-12, 1.001, 60}}, {"minimum", {1}}});
}

TEST_F(Extremes, NarrowCellsOfABetaBesideOne) {
  const numbers edges{0, 1 - 1e-13, 1 - 0.999e-13, 1 - 1e-15, 1}, weights{1, 5, 2, 3};
  compare(bins{edges, weights}, "beta", {{"alpha", {0.5, 30}}, {"beta", {0.02, 0.1, 2}}});
}

TEST_F(Extremes, AZetaStartsFromOneUnlessItIsTold) {
  const sample data{{1, 2, 9}, {5, 3, 1}};
  EXPECT_EQ(divergences(engine, data, "zeta", {{"alpha", {1.5, 2, 3}}}, {}),
            divergences(engine, data, "zeta", {{"alpha", {1.5, 2, 3}}, {"minimum", {1}}}, {}));
}

TEST_F(Extremes, TinyShapes) {
  const sample data{{1, 2, 3, 10}, {9, 4, 2, 1}, true};
  compare(data, "negative_binomial", {{"r", {1e-12, 1e-6, 9e-4, 2e-3}}, {"p", {1e-4, 0.3, 0.99}}},
          {.truncate = range{1, inf}});
  compare(data, "logseries", {{"p", {1e-9, 0.89, 0.91, 1 - 1e-12}}});
  const numbers edges{0, 1e-9, 0.5, 3, inf}, weights{5, 4, 2, 1};
  compare(bins{edges, weights}, "gamma", {{"shape", {1e-10, 5e-4, 0.01}}, {"rate", {1e-3, 1}}});
  for (const char* family : {"weibull", "loglogistic"})
    compare(bins{edges, weights}, family, {{"shape", {1e-20, 1e-10, 1e-5, 2e-4}}, {"scale", {7}}});
  compare(bins{edges, weights}, "lognormal", {{"mu", {1}}, {"sigma", {1e4, 1e10, 1e20}}});
}

TEST_F(Extremes, RowsOfAGridThatShareTheirFirstParameter) {
  sample seen;
  for (int k = 0; k < 160; ++k) {
    if (k % 37 != 20) seen.values.push_back(k), seen.weights.push_back(1 + k % 5);
  }
  const numbers edges{0, 1e-9, 0.5, 1, 1.1, 2, 4, 9, 1e6, inf}, weights(9, 1);
  for (const char* measure : {"js", "reverse_kl", "hellinger"}) {
    compare(seen, "negative_binomial",
            {{"r", {1e-300, 0.3, 40, 1e15}}, {"mean", {0, 1e-3, 1, 30, 80, 81, 700, 1e9}}},
            {measure});
    compare(bins{edges, weights}, "weibull",
            {{"shape", {0.01, 1.5, 12, 400}}, {"scale", {1, 1.01, 0.99, 1.05, 0.2, 2, 3, 9}}},
            {measure});
  }
}

TEST_F(Extremes, OneRowOfAGridOnCountsThatStartAndEndElsewhere) {
  for (const auto& [first, size] : {std::pair{0, 30}, {5, 30}, {5, 90}}) {
    sample seen;
    for (int k = first; k < first + size; ++k)
      seen.values.push_back(k), seen.weights.push_back(1 + k % 5);
    compare(seen, "negative_binomial", {{"r", {3}}, {"mean", {4, 8, 12, 16, 20, 24, 28, 32}}},
            {"js"});
  }
}

TEST_F(Extremes, TheEndsOfClosedDomains) {
  for (const sample& data :
       {sample{{0}, {4}}, sample{{0, 1, 2, 3}, {4, 3, 2, 1}}, sample{{3}, {4}}}) {
    for (const char* measure : {"kl", "js", "reverse_kl", "hellinger"}) {
      compare(data, "poisson", {{"lambda", {0, 1}}}, {measure});
      compare(data, "binomial", {{"n", {0, 2, 3, 50}}, {"p", {0, 0.4, 1}}}, {measure});
      compare(data, "geometric", {{"p", {1, 0.5}}}, {measure});
      compare(data, "negative_binomial", {{"r", {2}}, {"p", {1, 0.5}}}, {measure});
      compare(data, "zero_inflated_poisson", {{"lambda", {0, 2, 900}}, {"pi", {0, 0.5, 1}}},
              {measure});
    }
  }
}

TEST_F(Extremes, TightDataAtALargeOffset) {
  const sample data{{1e9 - 1200, 1e9 - 100, 1e9 + 0.25, 1e9 + 400, 1e9 + 1500}, {}};
  compare(data, "normal", {{"mu", {1e9, 1e9 + 300}}, {"sigma", {1e3}}});
  compare(data, "gamma", {{"shape", {1e12}}, {"rate", {1e3, 1e3 + 1e-3}}});
  compare(data, "lognormal", {{"mu", {std::log(1e9)}}, {"sigma", {1e-6}}});
  compare(data, "weibull", {{"shape", {1e6}}, {"scale", {1e9, 1e9 + 700}}});
  compare(data, "loglogistic", {{"shape", {1e6}}, {"scale", {1e9, 1e9 + 700}}});
}

}  // namespace
}  // namespace kullback::testing
