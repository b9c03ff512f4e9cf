#include "tests/pairs/rows.hpp"

namespace kullback::testing {
namespace {

template <class T>
class Nearest : public FastBackendTest {
 protected:
  void expect_right(const matrix<T>& queries, const matrix<T>& database, std::int64_t k,
                    const nearest_options& options, std::int64_t checked_queries = 1000) {
    SCOPED_TRACE(::testing::Message() << options.measure << ", " << queries.rows << " x "
                                      << database.rows << " x " << database.columns << ", k " << k);
    found<T> result = search(engine, queries, &database, k, options);
    EXPECT_TRUE(Passes(verify_nearest(thinned(queries.in(), checked_queries), database.in(),
                                      {thinned(result.values.view(), checked_queries),
                                       thinned(result.indices.view(), checked_queries)},
                                      options)));
  }

  /// With k as large as the database nothing can be ruled out, so that search is a full sort.
  void expect_start_of_full_sort(const matrix<T>& queries, const matrix<T>& database,
                                 std::int64_t k, const nearest_options& options) {
    found<T> some = search(engine, queries, &database, k, options);
    found<T> all = search(engine, queries, &database, database.rows, options);
    for (int query = 0; query < queries.rows; ++query) {
      const auto at = [&](found<T>& result, int place) {
        return std::pair(result.values(query, place), result.indices(query, place));
      };
      for (int place = 0; place < database.rows; ++place) {
        ASSERT_TRUE(place >= k || at(some, place) == at(all, place))
            << options.measure << ", query " << query;
        ASSERT_TRUE(place == 0 || at(all, place - 1) < at(all, place))
            << options.measure << ", query " << query;
      }
    }
  }
};
TYPED_TEST_SUITE(Nearest, Precisions);

TYPED_TEST(Nearest, AgreesWithTheReferenceOnHardRows) {
  for (const population& rows : hard_populations<TypeParam>(19)) {
    SCOPED_TRACE(rows);
    const auto queries = rows.draw<TypeParam>(4, 1), database = rows.draw<TypeParam>(150, 2);
    for (const std::string& measure : measure_names())
      this->expect_right(queries, database, 3, {measure});
  }
}

TYPED_TEST(Nearest, EqualsAFullSortBitForBit) {
  for (const population& rows : hard_populations<TypeParam>(33)) {
    SCOPED_TRACE(rows);
    const auto queries = rows.draw<TypeParam>(slow_device() ? 4 : 12, 3);
    const auto database = rows.draw<TypeParam>(slow_device() ? 90 : 500, 4);
    for (const std::string& measure : measure_names()) {
      this->expect_start_of_full_sort(queries, database, 5, {measure});
    }
  }
}

TYPED_TEST(Nearest, AgreesWithTheReferenceOnEitherSideOfEveryWidth) {
  const auto expect_right = [&](std::int64_t queries, std::int64_t count, std::int64_t bins) {
    const population rows{bins};
    for (const char* measure : {"kl", "total_variation"}) {
      this->expect_right(rows.draw<TypeParam>(queries, 5), rows.draw<TypeParam>(count, 6),
                         std::min<std::int64_t>(count, 2), {measure}, bins > 9 ? 2 : 1000);
    }
  };
  for (const int queries : {1, 3, 4, 8, 9, 16, 17, 47, 48, 49, 65}) expect_right(queries, 67, 5);
  for (const int count : {1, 2, 15, 16, 17, 63, 64, 65, 95, 96, 97, 127, 128, 129, 1025})
    expect_right(5, count, 5);
  for (const int bins : {1, 2, 3, 4, 7, 8, 15, 16, 17, 31, 32, 33, 129, 513})
    expect_right(4, 65, bins);
}

TYPED_TEST(Nearest, FindsQueriesInsideAndOutsideClusters) {
  const population clustered{.bins = 24, .clusters = 4, .spread = 1e-3};
  const auto database = clustered.draw<TypeParam>(slow_device() ? 1200 : 5000, 7);
  for (const population& asked : {clustered, population{24}}) {
    for (const char* measure : {"kl", "js"}) {
      this->expect_right(asked.draw<TypeParam>(slow_device() ? 12 : 60, 8), database, 10,
                         {measure, 2, 1e-6}, 3);
    }
  }
}

TYPED_TEST(Nearest, SearchesALargeDatabaseOfPeakedRows) {
  const population rows{.bins = 12, .decades = 60};
  this->expect_start_of_full_sort(rows.draw<TypeParam>(4, 12),
                                  rows.draw<TypeParam>(slow_device() ? 2000 : 20'000, 13), 10,
                                  {"kl"});
}

TYPED_TEST(Nearest, AFewQueriesGetTheAnswersOfABatch) {
  for (const population& rows : hard_populations<TypeParam>(19)) {
    SCOPED_TRACE(rows);
    const auto database = rows.draw<TypeParam>(slow_device() ? 70 : 2100, 16);
    for (const char* measure : {"kl", "js"}) {
      found<TypeParam> batch =
          search(this->engine, rows.draw<TypeParam>(5, 17), &database, 4, {measure});
      const auto few = search(this->engine, rows.draw<TypeParam>(2, 17), &database, 4, {measure});
      batch.values.values.resize(8), batch.indices.values.resize(8);
      EXPECT_EQ(few.values.values, batch.values.values) << measure;
      EXPECT_EQ(few.indices.values, batch.indices.values) << measure;
    }
  }
}

// In the second database the first rows are the nearest, so a sample of them misleads.
TYPED_TEST(Nearest, FindsManyNeighboursWhateverTheOrderOfTheRows) {
  const population near{.bins = 9, .clusters = 1, .spread = 0.1}, far{.bins = 9, .zeros = 0.1};
  auto database = far.draw<TypeParam>(500, 20);
  for (const int near_rows : {0, 30}) {
    std::ranges::copy(near.draw<TypeParam>(near_rows, 21).values, database.values.begin());
    auto queries = far.draw<TypeParam>(6, 22);
    std::ranges::copy(near.draw<TypeParam>(3, 23).values, queries.values.begin());
    for (const char* measure : {"kl", "js", "total_variation"}) {
      for (const int k : {40, 60}) this->expect_start_of_full_sort(queries, database, k, {measure});
    }
  }
}

TYPED_TEST(Nearest, RanksCopiesOfARowByTheirPlace) {
  for (const int distinct : {1, 5, 12}) {
    matrix<TypeParam> database =
        population{.bins = 21}.draw<TypeParam>(slow_device() ? 80 : 400, 5);
    // One row in four stays as it is.
    for (int row = distinct; row < database.rows; ++row) {
      for (int bin = 0; (distinct == 1 || row % 4 != 0) && bin < database.columns; ++bin)
        database(row, bin) = database(row % distinct, bin);
    }
    const auto queries = population{.bins = 21}.draw<TypeParam>(5, 6);
    for (const int k : {3, 70}) {
      this->expect_start_of_full_sort(queries, database, k, {"js"});
      this->expect_right(queries, database, k, {"kl"});
      found<TypeParam> own = search<TypeParam>(this->engine, database, nullptr, k, {"kl"});
      EXPECT_TRUE(Passes(verify_nearest(database.in(), {}, own.view(), {"kl"})));
      // Row 1 has copies, and the first of them has row 1 as its nearest.
      EXPECT_EQ(own.indices(1, 0), distinct == 1 ? 0 : 1 + distinct);
      EXPECT_EQ(own.indices(1 + distinct, 0), distinct == 1 ? 0 : 1);
    }
  }
}

// Such rows are nearly disjoint, and the bound of js passes them all.
TYPED_TEST(Nearest, SearchesRowsThatAreAllAboutEquallyFarApart) {
  const population rows{.bins = 600, .zeros = 0.97};
  this->expect_start_of_full_sort(rows.draw<TypeParam>(9, 18),
                                  rows.draw<TypeParam>(slow_device() ? 70 : 301, 19), 3, {"js"});
}

// Every feature is as large as the largest, so integer sums come nearest to their limits.
TYPED_TEST(Nearest, SearchesRowsOfTwoLevels) {
  for (const int bins : {8, 250, 512}) {
    matrix<TypeParam> rows{slow_device() ? 64 : 200, bins};
    for (int row = 0; row < rows.rows; ++row) {
      for (int bin = 0; bin < bins; ++bin) {
        rows(row, bin) = 10 + (row + bin) % 2 + TypeParam(1e-2) * (row * bin % 23);
      }
    }
    const matrix<TypeParam> queries{4, bins, {rows.values.begin(), rows.values.begin() + 4 * bins}};
    this->expect_start_of_full_sort(queries, rows, 7, {"hellinger"});
  }
}

TYPED_TEST(Nearest, AgreesWithTheReferenceOnLongRows) {
  for (const auto& [count, bins] : {std::pair{64, 1100}, {3, 50'000}}) {
    const population rows{.bins = bins, .decades = 60, .scale = 1e10};
    this->expect_right(rows.draw<TypeParam>(4, 14), rows.draw<TypeParam>(count, 15), 2, {"kl"}, 1);
  }
}

TYPED_TEST(Nearest, LeavesEachRowOutOfItsOwnSearch) {
  for (const population& rows :
       {population{.bins = 8, .zeros = 0.6}, population{.bins = 8, .clusters = 9}}) {
    const auto queries = rows.draw<TypeParam>(66, 9);
    for (const auto& [measure, k] :
         {std::pair{"js", 1}, {"kl", 7}, {"jeffreys", 65}, {"total_variation", 3}}) {
      found<TypeParam> result = search(this->engine, queries, nullptr, k, {measure});
      EXPECT_TRUE(Passes(verify_nearest(queries.in(), {}, result.view(), {measure}))) << measure;
    }
  }
}

TYPED_TEST(Nearest, IndexAnswersAsASingleSearchDoesAfterItsDatabaseIsGone) {
  const population rows{.bins = 20, .clusters = 3, .spread = 0.1};
  const auto database = rows.draw<TypeParam>(300, 10);
  nearest_index<TypeParam> first(this->engine, rows.draw<TypeParam>(300, 10).in(), {"kl"});
  nearest_index<TypeParam> index = std::move(first);
  EXPECT_EQ(index.rows(), 300);
  EXPECT_EQ(index.bins(), 20);
  for (const auto& [count, k] : {std::pair{1, 4}, {9, 1}, {0, 2}, {2, 30}}) {
    const auto queries = rows.draw<TypeParam>(count, 11);
    // The context is shared with other calls in between.
    const found<TypeParam> expected = search(this->engine, queries, &database, k, {"kl"});
    found<TypeParam> result(count, k);
    index.search(queries.in(), result.view());
    EXPECT_TRUE(result == expected) << count << " queries";
  }
}

}  // namespace
}  // namespace kullback::testing
