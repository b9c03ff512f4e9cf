#include "tests/rowwise/rows.hpp"

namespace kullback::testing {
namespace {

template <class T>
class RowwiseAccuracy : public BackendTest {};
TYPED_TEST_SUITE(RowwiseAccuracy, Precisions);

// Interleaved, whole and chunked rows.
constexpr int layouts[] = {3, 37, 4500};

int rows_for(int bins) { return bins < 100 ? 19 : 2; }

TYPED_TEST(RowwiseAccuracy, HoldsOnEitherSideOfEveryWidth) {
  for (const int width : {2, 4, 6, 8, 11, 16, 24, 32, 48, 64, 128, 256, 1024, 2048, 4096}) {
    for (const int bins : {width - 1, width, width + 1}) {
      const recipe wanted{.rows = bins < 20    ? 275
                                  : bins < 300 ? 9
                                               : 1,
                          .bins = bins,
                          .seed = 1U * bins};
      EXPECT_TRUE(EveryMeasureHolds(this->engine, random_pairs<TypeParam>(wanted)));
    }
  }
}

TYPED_TEST(RowwiseAccuracy, HoldsOnCloseLongRows) {
  EXPECT_TRUE(EveryMeasureHolds(this->engine, random_pairs<TypeParam>({.rows = 8, .bins = 8200})));
}

TYPED_TEST(RowwiseAccuracy, HoldsWithZerosPseudocountsAndBases) {
  for (const int bins : layouts) {
    const auto pair = random_pairs<TypeParam>({.rows = rows_for(bins), .bins = bins, .zeros = 0.4});
    EXPECT_TRUE(EveryMeasureHolds(this->engine, pair, {.base = 2}));
    for (const double pseudocount : {0.5, 1e-42, 1e-320, 1e307}) {
      EXPECT_TRUE(EveryMeasureHolds(this->engine, pair, {.pseudocount = pseudocount}))
          << pseudocount;
    }
  }
}

TYPED_TEST(RowwiseAccuracy, HoldsOnLogits) {
  using T = TypeParam;
  for (const int bins : layouts) {
    for (const double spread : {0.5, 20.0, 3000.0}) {
      auto pair = random_pairs<T>(
          {.rows = rows_for(bins), .bins = bins, .spread = spread, .zeros = 0.2, .logits = true});
      EXPECT_TRUE(EveryMeasureHolds(this->engine, pair, {.logits = true})) << spread;
    }
    // Unrelated rows, so that one side's peak meets the other's far tail.
    recipe wide{.rows = rows_for(bins), .bins = bins, .spread = 900, .logits = true};
    const table<T> p = random_pairs<T>(wide).p;
    wide.seed = 8;
    EXPECT_TRUE(EveryMeasureHolds<T>(this->engine, {p, random_pairs<T>(wide).p}, {.logits = true}));
  }
}

TYPED_TEST(RowwiseAccuracy, TreatsTheLowestLogitAsAMask) {
  using T = TypeParam;
  auto masked = random_pairs<T>({.rows = 1, .bins = 9000, .logits = true});
  auto empty = masked;
  for (int bin = 100; bin < 9000; ++bin) {
    masked.p(0, bin) = std::numeric_limits<T>::lowest();
    empty.p(0, bin) = -INFINITY;
    if (bin % 2 == 0) masked.q(0, bin) = masked.p(0, bin), empty.q(0, bin) = -INFINITY;
  }
  const T expected = compared(this->reference, empty.p.view(), empty.q.view(), {.logits = true})[0];
  EXPECT_NEAR(compared(this->engine, masked.p.view(), masked.q.view(), {.logits = true})[0],
              expected, 1e-5 * expected);
}

TYPED_TEST(RowwiseAccuracy, HoldsAtBothEndsOfTheRange) {
  using T = TypeParam;
  using limits = std::numeric_limits<T>;
  const T ends[] = {limits::denorm_min() * 64, limits::min(), 1, limits::max() / 256};
  for (const int bins : layouts) {
    auto pair = random_pairs<T>({.rows = bins < 100 ? 16 : 4, .bins = bins});
    for (int row = 0; row < pair.p.rows; ++row) {
      for (int bin = 0; bin < bins; ++bin) {
        pair.p(row, bin) *= ends[row % 4];
        pair.q(row, bin) *= ends[(row + row / 4 + bin / 4096) % 4];
      }
    }
    EXPECT_TRUE(EveryMeasureHolds(this->engine, pair));
  }
}

TYPED_TEST(RowwiseAccuracy, HoldsWhereMassesUnderflow) {
  using T = TypeParam;
  for (const int bins : layouts) {
    recipe wide{.rows = rows_for(bins), .bins = bins, .spread = sizeof(T) == 4 ? 85.0 : 705.0};
    const table<T> p = random_pairs<T>(wide).p;
    wide.seed = 8;
    EXPECT_TRUE(EveryMeasureHolds<T>(this->engine, {p, random_pairs<T>(wide).p}));

    // A mass too small for the type is still not an empty bin.
    table_pair<T> pair{{2, bins, std::vector<T>(2 * bins, 1e10)}, {}};
    pair.q = pair.p;
    pair.p(0, bins - 1) = pair.q(1, 0) = std::numeric_limits<T>::denorm_min();
    pair.q(0, bins - 1) = 0;
    EXPECT_TRUE(EveryMeasureHolds(this->engine, pair));
    EXPECT_EQ(compared(this->engine, pair.p.view(), pair.q.view())[0], INFINITY);
  }
}

// Softmax leaves such masses. Each row has another total, and every third has none that is tiny.
TYPED_TEST(RowwiseAccuracy, HoldsOnSubnormalMassesWhateverTheOtherRows) {
  using T = TypeParam;
  using limits = std::numeric_limits<T>;
  const T totals[] = {1, 1e-9, 1e12, limits::max() / 1e12, 3};
  for (const int bins : layouts) {
    auto pair = random_pairs<T>({.rows = bins < 100 ? 30 : 3, .bins = bins, .zeros = 0.1});
    for (int row = 0; row < pair.p.rows; ++row) {
      for (int bin = 0; bin < bins; ++bin) {
        T &p = pair.p(row, bin), &q = pair.q(row, bin);
        p = q == 0 ? 0 : p * totals[row % 5];
        q *= totals[row / 2 % 5];
        if (row % 3 == 2 || q == 0) continue;
        if (bin % 3 == 1) q = limits::denorm_min() * static_cast<T>(1 + bin * row);
        if (bin % 5 == 2) p = limits::min() / static_cast<T>(bin);
      }
    }
    EXPECT_TRUE(EveryMeasureHolds(this->engine, pair));
    for (const char* measure : {"kl", "jeffreys", "cross_entropy"}) {
      const matrix_view<const T> p = pair.p.view(), q = pair.q.view();
      const std::vector<T> together = compared(this->engine, p, q, {.measure = measure});
      for (int row = 0; row < std::min<int>(p.rows, slow_device() ? 3 : 30); ++row) {
        EXPECT_EQ(compared(this->engine, p.slice(row, 1), q.slice(row, 1), {.measure = measure})[0],
                  together[row])
            << measure << ", " << bins << " bins, row " << row;
      }
    }
  }
}

TYPED_TEST(RowwiseAccuracy, HoldsWithEmptyChunks) {
  using T = TypeParam;
  for (const bool logits : {false, true}) {
    auto pair = random_pairs<T>({.rows = 3, .bins = 9000, .logits = logits});
    for (int bin = 0; bin < 6100; ++bin) {
      pair.p(0, bin) = pair.q(1, bin) = pair.p(2, bin) = pair.q(2, bin) = logits ? -INFINITY : 0;
    }
    EXPECT_TRUE(EveryMeasureHolds(this->engine, pair, {.logits = logits}));
  }
}

// Equal weights round the same way at every step of a running sum.
TYPED_TEST(RowwiseAccuracy, HoldsOnProportionalFlatRows) {
  using T = TypeParam;
  for (const int bins : {15, 2047, 4095, 30001}) {
    const table_pair<T> pair{row_of(std::vector<T>(bins, 0.1)), row_of(std::vector<T>(bins, 0.7))};
    EXPECT_TRUE(EveryMeasureHolds(this->engine, pair));
  }
}

TYPED_TEST(RowwiseAccuracy, GivesExactlyZeroForIdenticalRows) {
  for (const int bins : layouts) {
    for (const bool logits : {false, true}) {
      const auto p =
          random_pairs<TypeParam>(
              {.rows = rows_for(bins), .bins = bins, .spread = 60, .zeros = 0.2, .logits = logits})
              .p;
      // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): equal rows at another address.
      const auto copy = p;
      for (const std::string& measure : measure_names()) {
        if (measure == "cross_entropy") continue;
        const divergence_options options{.measure = measure, .logits = logits};
        EXPECT_THAT(compared(this->engine, p.view(), copy.view(), options), ::testing::Each(0))
            << measure << ", " << bins << " bins";
      }
    }
  }
}

TYPED_TEST(RowwiseAccuracy, EntropyHolds) {
  for (const int bins : layouts) {
    for (const entropy_options options : {entropy_options{.base = 2}, {.logits = true}}) {
      const auto p = random_pairs<TypeParam>({.rows = rows_for(bins),
                                              .bins = bins,
                                              .spread = 50,
                                              .zeros = 0.3,
                                              .logits = options.logits})
                         .p;
      const auto found = entropies(this->engine, p.view(), options);
      EXPECT_TRUE(verify_entropy(p.view(), {found.data(), p.rows}, options).passed()) << bins;
    }
  }
}

TYPED_TEST(RowwiseAccuracy, EntropyOfOneOccupiedBinIsExactlyZero) {
  table<TypeParam> p{200, 3};
  for (int row = 0; row < p.rows; ++row) p(row, row % 3) = row + 1;
  EXPECT_THAT(entropies(this->engine, p.view()), ::testing::Each(0));
}

}  // namespace
}  // namespace kullback::testing
