#include "tests/formulas/formulas.hpp"
#include "tests/models/tables.hpp"

namespace kullback::testing {
namespace {

class FormulaSweep : public BackendTest {
 protected:
  context cpu{"cpu"};
  const sample data = calls();
};

TEST_F(FormulaSweep, HoldsToTheReferenceFromNarrowToVeryWide) {
  const grid axes{{"lambda", {0.01, 3, 20, 150}}, {"nu", {0.05, 0.3, 1.2, 40}}};
  const sweep_result best = sweep(engine, data, conway_maxwell(), axes);
  EXPECT_EQ(best.best.parameters["lambda"], 20);
  EXPECT_EQ(best.best.parameters["nu"], 1.2);
  EXPECT_TRUE(Agree(divergences(engine, data, conway_maxwell(), axes),
                    divergences(reference, data, conway_maxwell(), axes)));
  EXPECT_TRUE(verify_sweep(engine, data, conway_maxwell(), axes, {}, best).passed());
}

TEST_F(FormulaSweep, SharingAlongAxesChangesNoValue) {
  const std::string& family =
      define({"gamma(x + r) / gamma(x + 1) * q^x", {{"q", unit}, {"r", positive}}, {}, true});
  const axis q = axis::linear("q", 0.1, 0.6, test_device() == "reference" ? 5 : 131),
             r("r", {8, 20, 50});
  const numbers by_r = divergences(engine, data, family, {r, q}),
                by_q = divergences(engine, data, family, {q, r});
  numbers listed_q, listed_r, turned;
  for (std::int64_t i = 0; i < std::ssize(by_r); ++i) {
    listed_r.push_back(r[i / q.size()]);
    listed_q.push_back(q[i % q.size()]);
    turned.push_back(by_q[i % q.size() * 3 + i / q.size()]);
  }
  EXPECT_EQ(by_r, turned);
  EXPECT_EQ(by_r, divergences(engine, data, family, {{"r", listed_r}, {"q", listed_q}},
                              {.paired = true}));
  for (double& each : listed_q) each = 1 - each;
  EXPECT_TRUE(Agree(by_r, divergences(cpu, data, "negative_binomial",
                                      {{"r", listed_r}, {"p", listed_q}}, {.paired = true})));
}

TEST_F(FormulaSweep, ABatchOnTheDeviceIsAsItsDataSetsAlone) {
  constexpr std::int64_t sets = 4;
  count_samples samples(sets);
  std::fill_n(samples.tallies.begin(), count_samples::outcomes, 0);
  placed_rows values(engine, samples.values, 1), tallies(engine, samples.tallies, sets),
      lambdas(engine, {1, 2, 5}, 1);
  const grid axes{axis::borrowed("lambda", lambdas.span(), lambdas.view().device),
                  {"nu", {0.5, 1}}};
  placed_rows table(engine, sweep_fields(conway_maxwell(), axes).size(), sets),
      kept(engine, sets, 6);
  sweep_into(engine, data_arrays{data_kind::counts, values.view(), tallies.view()},
             conway_maxwell(), axes, table.view(),
             {.divergences = kept.span(), .divergences_device = kept.view().device});
  const grid on_host{{"lambda", {1, 2, 5}}, {"nu", {0.5, 1}}};
  const std::vector<sweep_result> results = read_sweeps(table.fetch(), conway_maxwell(), on_host);
  const matrix_view<double> all = kept.fetch();
  EXPECT_THAT(results[0].error, ::testing::HasSubstr("empty"));
  EXPECT_TRUE(std::isnan(all(0, 5)));
  for (std::int64_t set = 1; set < sets; ++set) {
    const sweep_result alone = sweep(cpu, samples[set], conway_maxwell(), on_host);
    EXPECT_EQ(results[set].best_index, alone.best_index);
    EXPECT_EQ(results[set].best.parameters["lambda"], alone.best.parameters["lambda"]);
    EXPECT_TRUE(Agree({&all(set, 0), &all(set, 0) + 6},
                      divergences(cpu, samples[set], conway_maxwell(), on_host)));
  }
}

TEST_F(FormulaSweep, ManyCellsAreSharedOutWithoutChangingABit) {
  const std::string& family = define({"x^(a - 1) * exp(-x)", {{"a", positive}}, positive});
  numbers x, weights;
  for (int i = 0; i < (slow_device() ? 600 : 40000); ++i)
    x.push_back(0.01 + 1e-3 * i + 1e-8 * i * i), weights.push_back(1 + i % 3);
  const grid axes{{"a", {2, 9}}};
  context one("cpu", {.threads = 1}), three("cpu", {.threads = 3});
  for (const data_set& cells :
       {data_set(counts{x, weights}), data_set(bins{x, std::span(weights).subspan(1)})}) {
    EXPECT_TRUE(Agree(divergences(engine, cells, family, axes),
                      divergences(cpu, cells, "gamma", {{"shape", {2, 9}}, {"rate", {1}}})));
    EXPECT_EQ(divergences(one, cells, family, axes), divergences(three, cells, family, axes));
  }
}

TEST_F(FormulaSweep, DataOutsideTheSupportHasNoMass) {
  const std::string& die = define({"a^x", {{"a", positive}}, range{1, 6}, true});
  const numbers x{0, 1, 7}, weights{1, 2, 1};
  const double mixed = 0.5 * std::log(1.5) + std::log(0.5) / 6 + (0.5 + 5. / 6) * std::numbers::ln2;
  EXPECT_NEAR(sweep(engine, counts{x, weights}, die, {{"a", {1}}}, {{"js"}}).divergence, mixed / 2,
              1e-12);
  EXPECT_THAT(
      [&] {
        sweep(engine, counts{x, weights}, die, {{"a", {1}}});
      },
      IsRefusedWith("support of formula starts at 1"));
}

TEST_F(FormulaSweep, TellsARidgeThatLeavesTheGrid) {
  if (test_device() == "reference") GTEST_SKIP() << "the host follows the ridge";
  EXPECT_FALSE(sweep(engine, data, conway_maxwell(),
                     {axis::parse("lambda=5:40:1"), axis::parse("nu=0.5:1.6:0.1")})
                   .on_edge);
  const sweep_result ridge =
      sweep(engine, data, conway_maxwell(), {{"lambda", {2, 3.3, 5}}, {"nu", {0.3, 0.5, 0.9}}});
  EXPECT_EQ(ridge.best_index, 4);
  EXPECT_TRUE(ridge.on_edge);
}

}  // namespace
}  // namespace kullback::testing
