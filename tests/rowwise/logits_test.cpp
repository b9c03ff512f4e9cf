#include "tests/rowwise/stored.hpp"

namespace kullback::testing {
namespace {

using RowwiseLogits = BackendTest;
using enum element;
using ::testing::ElementsAre;
using ::testing::IsNan;

TEST_F(RowwiseLogits, KlHoldsOnLongRowsOfEachType) {
  for (const std::int64_t bins : {513, 2049, 5003}) {
    for (const double spread : {0.1, 12.0, 300.0}) {
      const auto [p, q] =
          random_pairs<double>({.rows = 8, .bins = bins, .spread = spread, .logits = true});
      EXPECT_TRUE(Holds<float>(engine, {p, float32, 1}, {q, float32}, {.logits = true}));
      EXPECT_TRUE(
          Holds<float>(engine, {p, float16}, {q, bfloat16, 5},
                       {.measure = "reverse_kl", .base = 2, .logits = true, .temperature = 0.7}));
    }
  }
}

// A warp merges its chunks' summaries whenever it has many, and a very long row is shared out.
TEST_F(RowwiseLogits, KlHoldsOnAVeryLongRow) {
  const auto [p, q] =
      random_pairs<double>({.rows = 1, .bins = 290'001, .spread = 9, .logits = true, .seed = 1});
  EXPECT_TRUE(Holds<float>(engine, {p, float32}, {q, float32}, {.logits = true}));
}

TEST_F(RowwiseLogits, TheBoundIgnoresTheirSize) {
  constexpr double lowest = std::numeric_limits<float>::lowest();
  for (const std::int64_t bins : {37, 4500}) {
    for (const auto& [p_mask, q_mask] : {std::pair(-1e9, -1e9),
                                         {-INFINITY, -1e9},
                                         {-1e9, lowest},
                                         {lowest, lowest},
                                         {-INFINITY, -INFINITY}}) {
      auto [p, q] = random_pairs<double>({.rows = 2, .bins = bins, .logits = true});
      for (std::int64_t at = 0; at < 2 * bins; ++at) {
        const std::int64_t bin = at % bins;
        p.values[at] = bin > 9 ? p_mask : p.values[at] + 3000;
        if (bin > 9 && bin % 1000 != 30) q.values[at] = q_mask;
      }
      for (const char* measure : {"kl", "js", "cross_entropy"}) {
        EXPECT_TRUE(Holds<float>(engine, {p, float32}, {q, float32},
                                 {.measure = measure, .logits = true, .temperature = 0.5}))
            << p_mask << ", " << q_mask;
      }
    }
  }
}

TEST_F(RowwiseLogits, AnEmptyBinOfQMakesKlInfiniteHoweverSmallThatOfP) {
  auto [p, q] = random_pairs<float>({.rows = 1, .bins = 4500, .logits = true});
  p(0, 4400) = -500;
  q(0, 4400) = -INFINITY;
  EXPECT_THAT(compared(engine, p.view(), q.view(), {.logits = true}), ElementsAre(INFINITY));
}

TEST_F(RowwiseLogits, EveryMeasureTakesATemperatureAndOneSideAlone) {
  for (const std::int64_t bins : {3, 37, 4500}) {
    recipe wanted{
        .rows = bins < 100 ? 9 : 1, .bins = bins, .spread = 40, .zeros = 0.1, .logits = true};
    const auto logits = random_pairs<float>(wanted);
    const auto wide = random_pairs<double>(wanted);
    wanted.logits = false;
    const auto weights = random_pairs<float>(wanted);
    EXPECT_TRUE(EveryMeasureHolds(engine, logits, {.logits = true, .temperature = 0.3}));
    EXPECT_TRUE(EveryMeasureHolds(engine, wide, {.logits = true, .temperature = 7}));
    EXPECT_TRUE(EveryMeasureHolds<float>(engine, {weights.p, logits.q}, {.logits = {false, true}}));
    EXPECT_TRUE(
        EveryMeasureHolds<float>(engine, {logits.p, weights.q},
                                 {.pseudocount = 0.5, .logits = {true, false}, .temperature = 2}));
  }
}

TEST_F(RowwiseLogits, KnownValues) {
  const auto p = row_of<double>({0, 2 * std::log(3.)}), q = row_of<double>({1, 1});
  const double kl = 0.25 * std::log(0.5) + 0.75 * std::log(1.5);
  EXPECT_NEAR(compared(engine, p.view(), q.view(), {.logits = {true, false}, .temperature = 2})[0],
              kl, 1e-15);
  // One view is two histograms if only one side takes it as logits.
  const auto both = row_of<double>({0, 5});
  EXPECT_NEAR(compared(engine, both.view(), both.view(), {.logits = {false, true}})[0],
              std::log1p(std::exp(-5.)), 1e-15);
  double matrix = 0;
  pairwise(engine, both.view(), both.view(), {&matrix, 1, 1}, {.logits = {false, true}});
  EXPECT_NEAR(matrix, std::log1p(std::exp(-5.)), 1e-13);
}

TEST_F(RowwiseLogits, RefusesATemperatureThatMeansNothing) {
  const auto p = row_of<double>({1, 2});
  for (const double temperature : {0., -1., double{NAN}, double{INFINITY}}) {
    EXPECT_THAT(
        [&] { compared(engine, p.view(), p.view(), {.logits = true, .temperature = temperature}); },
        IsRefusedWith("temperature must be positive"));
  }
  EXPECT_THAT([&] { compared(engine, p.view(), p.view(), {.temperature = 2}); },
              IsRefusedWith("temperature", "logits"));
}

TEST_F(RowwiseLogits, AMaskedRowIsZeroAndAnUncheckedBadOneIsNan) {
  for (const std::int64_t bins : {3, 40, 4500}) {
    for (const divergence_options& options : {divergence_options{.logits = true},
                                              {.measure = "js"},
                                              {.measure = "renyi:0.5", .logits = true}}) {
      auto pair = random_pairs<float>({.rows = 5, .bins = bins, .logits = options.logits});
      table<float>&p = pair.p, &q = pair.q;
      const std::vector<float> good = compared(engine, p.view(), q.view(), options);
      p(1, bins - 1) = NAN;
      std::fill_n(&q(2, 0), bins, options.logits ? -INFINITY : 0);
      q(3, 0) = INFINITY;
      const auto found = [&](std::vector<std::int64_t> mask, bool check) {
        return results_of<float>(engine, p.view(), q.view(), options,
                                 {vector_view<std::int64_t>{mask.data(), 5}, check});
      };
      EXPECT_THAT(found({1, 0, 0, 0, 7}, true), ElementsAre(good[0], 0, 0, 0, good[4]));
      EXPECT_THAT(found({1, 1, 1, 1, 0}, false),
                  ElementsAre(good[0], IsNan(), IsNan(), IsNan(), 0));
      EXPECT_THAT(
          [&] {
            found({1, 0, 0, 1, 1}, true);
          },
          IsRefusedWith("q has an infinite", "row 3, bin 0"));
    }
  }
}

}  // namespace
}  // namespace kullback::testing
