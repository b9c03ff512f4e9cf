#include "tests/pairs/rows.hpp"

namespace kullback::testing {
namespace {

/// A GPU refuses any allocation past the limit, so these also check what the tiles are sized by.
class Tiles : public FastBackendTest {
 protected:
  Tiles() {
    engine.options().memory_limit = 24'000;
    engine.options().progress = [this](double share) {
      shares.push_back(share);
      return true;
    };
  }

  void expect_rising_progress() {
    EXPECT_GE(shares.size(), 4);
    EXPECT_TRUE(std::ranges::is_sorted(shares));
    EXPECT_EQ(shares.back(), 1);
    shares.clear();
  }

  const population rows{.bins = 24, .zeros = 0.02};
  std::vector<double> shares;
};

TEST_F(Tiles, FillTheWholeMatrix) {
  const auto p = rows.draw<float>(45, 1), q = rows.draw<float>(70, 2);
  for (const char* measure : {"kl", "js", "jeffreys"}) {
    const auto out = all_pairs(engine, p, q, {measure});
    EXPECT_TRUE(Passes(verify_pairwise(p.in(), q.in(), out.in(), {measure}))) << measure;
    expect_rising_progress();
  }
}

TEST_F(Tiles, KeepASymmetricMatrixSymmetric) {
  const auto p = rows.draw<double>(50, 3);
  auto out = all_pairs(engine, p, p, {"hellinger"});
  EXPECT_TRUE(Passes(verify_pairwise(p.in(), p.in(), out.in(), {"hellinger"})));
  for (int at = 0; at < 2500; ++at) ASSERT_EQ(out(at / 50, at % 50), out(at % 50, at / 50));
  expect_rising_progress();
}

TEST_F(Tiles, MergeNeighboursWithTiesAndInfinitiesToTheLowerIndex) {
  const population repeats{.bins = 24, .clusters = 9, .zeros = 0.05};
  const auto queries = repeats.draw<float>(9, 4), database = repeats.draw<float>(70, 5);
  for (const auto& [measure, k] : {std::pair{"js", 3}, {"kl", 69}}) {
    EXPECT_TRUE(search(engine, queries, &database, k, {measure}).indices ==
                search(reference, queries, &database, k, {measure}).indices);
    shares.clear();
    EXPECT_TRUE(search(engine, database, nullptr, k, {measure}).indices ==
                search(reference, database, nullptr, k, {measure}).indices);
    expect_rising_progress();
  }
}

TEST_F(Tiles, ServeAnIndexOrItsQueriesWhenTheyDoNotFit) {
  for (const auto& [count, size] : {std::pair{5, 300}, {150, 10}}) {
    const auto queries = rows.draw<float>(count, 6), database = rows.draw<float>(size, 7);
    auto spoiled = database;
    nearest_index<float> index(engine, spoiled.in());
    std::ranges::fill(spoiled.values, NAN);
    found<float> result(count, 4);
    index.search(queries.in(), result.view());
    EXPECT_TRUE(Passes(verify_nearest(queries.in(), database.in(), result.view())));
  }
}

TEST_F(Tiles, NameABadRowByItsPlaceInTheWhole) {
  auto p = rows.draw<float>(120, 8), q = rows.draw<float>(120, 9);
  q(100, 2) = -1;
  EXPECT_THAT([&] { search(engine, p, &q, 1); }, IsRefusedWith("database has", "row 100, bin 2"));
  EXPECT_THAT([&] { nearest_index<float>(engine, q.in()); }, IsRefusedWith("row 100, bin 2"));
  p(119, 3) = NAN;
  EXPECT_THAT([&] { all_pairs(engine, p, q); }, IsRefusedWith("p has", "row 119, bin 3"));
  EXPECT_THAT([&] { search(engine, p, nullptr, 1); }, IsRefusedWith("queries has", "row 119"));
}

TEST_F(Tiles, RefuseALimitThatHoldsNoRow) {
  const auto p = rows.draw<float>(3, 10);
  engine.options().memory_limit = 100;
  EXPECT_THAT(
      [&] { all_pairs(engine, p, p); },
      ::testing::ThrowsMessage<device_error>(::testing::HasSubstr("raise the memory limit")));
  engine.options().memory_limit = -1;
  EXPECT_THAT([&] { all_pairs(engine, p, p); }, IsRefusedWith("memory_limit"));
}

}  // namespace
}  // namespace kullback::testing
