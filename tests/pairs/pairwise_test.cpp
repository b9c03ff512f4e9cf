#include "tests/pairs/rows.hpp"

namespace kullback::testing {
namespace {

template <class T>
class Pairwise : public FastBackendTest {
 protected:
  /// Holds about `checked_rows` rows of the result to the bound, and all of it to the contract.
  matrix<T> expect_right(const matrix<T>& p, const matrix<T>& q, const pairwise_options& options,
                         std::int64_t checked_rows = 1000) {
    SCOPED_TRACE(::testing::Message()
                 << options.measure << ", " << p.rows << " x " << q.rows << " x " << p.columns);
    matrix<T> out = all_pairs(engine, p, q, options);
    EXPECT_TRUE(Passes(verify_pairwise(thinned(p.in(), checked_rows), q.in(),
                                       thinned(out.in(), checked_rows), options)));
    EXPECT_TRUE(std::ranges::all_of(out.values, [](T value) {
      return !std::signbit(value) && !std::isnan(value) && value != std::numeric_limits<T>::max();
    }));
    return out;
  }
};
TYPED_TEST_SUITE(Pairwise, Precisions);

TYPED_TEST(Pairwise, HoldsTheBoundOnHardRows) {
  for (const population& rows : hard_populations<TypeParam>(19)) {
    SCOPED_TRACE(rows);
    const auto p = rows.draw<TypeParam>(21, 1), q = rows.draw<TypeParam>(18, 2);
    for (const std::string& measure : measure_names()) this->expect_right(p, q, {measure});
  }
}

TYPED_TEST(Pairwise, HoldsTheBoundPairByPairAndOnFewBins) {
  for (const auto& [count, bins] : {std::pair{3, 19}, {9, 3}}) {
    for (const population& rows : hard_populations<TypeParam>(bins)) {
      SCOPED_TRACE(rows);
      const auto p = rows.draw<TypeParam>(9, 1), q = rows.draw<TypeParam>(count, 2);
      for (const std::string& measure : measure_names()) this->expect_right(p, q, {measure});
    }
  }
}

TYPED_TEST(Pairwise, HoldsTheBoundAtTheEndsOfEachParameter) {
  for (const population& rows : hard_populations<TypeParam>(11)) {
    SCOPED_TRACE(rows);
    const auto p = rows.draw<TypeParam>(9, 1), q = rows.draw<TypeParam>(10, 2);
    for (const char* measure :
         {"js:1e-50", "js:1e-4", "js:0.999999999", "renyi:1e-50", "renyi:0.01", "renyi:0.5",
          "renyi:0.999999999999", "renyi:1.000001", "renyi:16"})
      this->expect_right(p, q, {measure});
  }
}

TYPED_TEST(Pairwise, HoldsTheBoundOnEitherSideOfEveryWidth) {
  const auto expect_right = [&](std::int64_t p_rows, std::int64_t q_rows, std::int64_t bins) {
    const population rows{.bins = bins, .zeros = 0.3 / static_cast<double>(bins)};
    const auto p = rows.draw<TypeParam>(p_rows, 3), q = rows.draw<TypeParam>(q_rows, 4);
    for (const char* measure : {"jeffreys", "js"})
      this->expect_right(p, q, {measure}, bins > 9 ? 3 : 1000);
  };
  for (const int count : {1, 3, 4, 7, 8, 9, 15, 16, 17, 31, 33, 47, 48, 49, 63, 64, 65, 127, 129}) {
    expect_right(count, 10, 5);
    expect_right(10, count, 5);
  }
  for (const int bins :
       {1, 2, 4, 7, 8, 9, 15, 16, 17, 31, 32, 33, 64, 65, 127, 128, 129, 257, 513, 4097}) {
    expect_right(9, 8, bins);
    expect_right(2, 3, bins);
  }
}

TYPED_TEST(Pairwise, HoldsTheBoundOnVeryLongRows) {
  for (const std::int64_t bins : {9000, 270'000}) {
    const population rows{.bins = bins, .clusters = 2, .spread = 0.1};
    // Enough rows for tiles, where that is not too slow.
    const auto p = rows.draw<TypeParam>(bins < 10'000 ? 65 : slow_device() ? 2 : 8, 5);
    const matrix<TypeParam> out = all_pairs(this->engine, p, p);
    EXPECT_TRUE(Passes(verify_pairwise(p.in().slice(1, 1), p.in(), out.in().slice(1, 1)))) << bins;
  }
}

TYPED_TEST(Pairwise, HoldsTheBoundWhereClustersHaveTheirOwnCentres) {
  for (const population& rows :
       {population{.bins = 20, .clusters = 3, .spread = 1e-4, .zeros = 0.03},
        population{.bins = 20, .clusters = 2}, population{4}}) {
    SCOPED_TRACE(rows);
    const auto p = rows.draw<TypeParam>(700, 6), q = rows.draw<TypeParam>(70, 7);
    for (const char* measure :
         {"kl", "reverse_kl", "jeffreys", "cross_entropy", "hellinger", "renyi:2"}) {
      this->expect_right(p, q, {measure}, 20);
    }
  }
}

// Equal terms make rounding errors add up, where random ones would cancel.
TYPED_TEST(Pairwise, HoldsTheBoundWhenEveryBinRoundsAlike) {
  matrix<TypeParam> p{24, 1000};
  for (int row = 0; row < p.rows; ++row) {
    for (int bin = 0; bin < p.columns; ++bin) p(row, bin) = bin < 500 ? 1 : 1 + row * row / 7.0;
  }
  for (const char* measure : {"kl", "js"}) this->expect_right(p, p, {measure}, 6);
}

TYPED_TEST(Pairwise, AppliesBaseAndPseudocount) {
  const population rows{.bins = 18, .zeros = 0.5};
  const auto p = rows.draw<TypeParam>(9, 8), q = rows.draw<TypeParam>(10, 9);
  for (const std::string& measure : measure_names()) {
    for (const double pseudocount : {0.1, 1e-42, 1e-320, 1e307}) {
      this->expect_right(p, q, {measure, 2, pseudocount});
    }
  }
}

TYPED_TEST(Pairwise, GivesIdenticalRowsZeroAndASymmetricMeasureASymmetricMatrix) {
  for (const population& rows :
       {population{.bins = 9, .clusters = 3, .zeros = 0.1}, population{9}}) {
    auto p = rows.draw<TypeParam>(101, 10);
    for (const std::string& name : measure_names()) {
      const measure_info& measure = describe_measure(name);
      auto out = this->expect_right(p, p, {name}, 5);
      int wrong = 0;
      for (int i = 0; i < p.rows; ++i) {
        for (int j = 0; j <= i; ++j) {
          const bool identical = std::equal(&p(i, 0), &p(i, 0) + p.columns, &p(j, 0));
          wrong +=
              identical && measure.name != "cross_entropy" && (out(i, j) != 0 || out(j, i) != 0);
          wrong += measure.symmetric && out(i, j) != out(j, i);
        }
      }
      EXPECT_EQ(wrong, 0) << measure.name << ", " << rows;
    }
  }
}

TEST_F(FastBackendTest, PairwiseWritesMoreThanTwoToThe31Entries) {
  if (std::getenv("KULLBACK_TEST_LARGE") == nullptr)
    GTEST_SKIP() << "needs 9 GB: set KULLBACK_TEST_LARGE";
  constexpr std::int64_t rows = 46'400;
  matrix<float> p{rows, 2};
  for (int i = 0; i < rows; ++i) p(i, 0) = 1 + i % 7, p(i, 1) = 1 + i % 11;
  const std::unique_ptr<float[]> entries(new float[rows * rows]);
  const matrix_view<float> out{entries.get(), rows, rows};
  pairwise(engine, p.in(), p.in(), out);
  EXPECT_NEAR(out(0, 7), 0.4643566259363561, 5e-5);
  EXPECT_NEAR(out(46281, 46399), 0.05889151782819173, 6e-6);
  EXPECT_NEAR(out(46282, 8), 0.2595622132903429, 3e-5);
  EXPECT_NEAR(out(46399, 5), 0.05663301226513249, 6e-6);
  EXPECT_NEAR(out(46399, 46398), 0.017372000379671338, 2e-6);
}

// The same offsets as in a huge matrix, but only the pages that are written take memory.
TEST_F(FastBackendTest, PairwiseWritesBeyondOffsetTwoToThe31) {
  constexpr std::int64_t stride = std::int64_t{1} << 28;
  const auto p = population{6}.draw<float>(10, 11);
  const std::unique_ptr<float[]> entries(new float[9 * stride + 10]);
  const matrix_view<float> out{entries.get(), 10, 10, stride};
  for (const char* measure : {"kl", "js"}) {
    pairwise(engine, p.in(), p.in(), out, {measure});
    EXPECT_TRUE(Passes(verify_pairwise(p.in(), p.in(), out, {measure})));
  }
}

}  // namespace
}  // namespace kullback::testing
