#include <numbers>

#include "tests/sparse/rows.hpp"

namespace kullback::testing {
namespace {

using ::testing::ElementsAre;
using Sparse = BackendTest;

TEST_F(Sparse, RepeatsAddUpAndStoredZerosAreZeros) {
  const short values[] = {3, 1, 0, -1, 2, 1};
  const int indices[] = {4, 1, 2, 4, 4, 1}, starts[] = {0, 4, 6};
  const csr_view<short> rows{values, indices, starts, 2, 5, 6};
  double out[4];
  pairwise(engine, rows, rows, {out, 2, 2}, {"jeffreys"});
  EXPECT_THAT(out, ElementsAre(0, 0, 0, 0));
}

TEST_F(Sparse, APseudocountGoesToEveryBin) {
  sparse_matrix<double> rows{4};
  rows.add({{0, 4}});
  rows.add({});
  double out = 0;
  divergence(engine, rows.view().slice(0, 1), rows.view().slice(1, 1), {&out, 1},
             {.pseudocount = 1});
  EXPECT_NEAR(out, 5. / 8 * std::log(5. / 2) + 3. / 8 * std::log(1. / 2), 1e-15);
}

TEST_F(Sparse, RowsThatShareNothingTieByIndex) {
  sparse_matrix<double> rows{100'000'000};
  for (int row = 0; row < 700; ++row) rows.add({{row * 99'991, 1 + row}, {row * 99'991 + 1, 3}});
  rows.add({{99'991, 1}, {5, 1e6}});
  sparse_index index(engine, rows.view());
  found_rows<double> found{1, 5};
  index.search(rows.view().slice(1, 1), found.view());
  EXPECT_THAT(found.indices, ElementsAre(1, 700, 0, 2, 3));
  EXPECT_EQ(found.values[0], 0);
  EXPECT_DOUBLE_EQ(found.values[4], std::numbers::ln2);
  nearest(engine, rows.view().slice(1, 1), rows.view(), found.view(), {"kl"});
  EXPECT_THAT(found.indices, ElementsAre(1, 0, 2, 3, 4));
  EXPECT_EQ(found.values[1], INFINITY);
}

TEST_F(Sparse, OneSetGivesASymmetricMatrixWhateverTheStridesAndThreads) {
  const auto rows = documents<float>(slow_device() ? 20 : 300, 400, 30, 1);
  const std::int64_t size = rows.rows();
  std::vector<float> first(size * size), second(size * size), once(size * (size - 1) / 2);
  engine.options().threads = 1;
  pairwise(engine, rows.view(), rows.view(), {first.data(), size, size}, {"js"});
  engine.options().threads = 3;
  pairwise(engine, rows.view(), rows.view(), {second.data(), size, size, 1, size}, {"js"});
  EXPECT_EQ(first, second);

  condensed(engine, rows.view(), {once.data(), std::ssize(once)}, {"js"});
  for (std::int64_t i = 0, at = 0; i < size; ++i) {
    for (std::int64_t j = i + 1; j < size; ++j)
      ASSERT_NEAR(once[at++], first[i * size + j], 1e-4 * first[i * size + j] + 1e-11);
  }
  EXPECT_THAT(
      [&] {
        condensed(engine, rows.view(), {once.data(), std::ssize(once)}, {"kl"});
      },
      IsRefusedWith("not symmetric"));
}

TEST_F(Sparse, BandsOfResultsMakeTheWhole) {
  const auto rows = documents<double>(20, 100, 10, 2);
  std::vector<double> whole(400), banded;
  pairwise(engine, rows.view(), rows.view(), {whole.data(), 20, 20}, {"kl", {}, 0.1});
  const auto take = [&](const result_block<double>& band) {
    EXPECT_EQ(band.first_row * 20, std::ssize(banded));
    banded.insert(banded.end(), band.values.data, band.values.data + band.values.rows * 20);
  };
  EXPECT_VERIFIED(pairwise<double>(engine, rows.view(), rows.view(), take, {"kl", {}, 0.1},
                                   {.bytes = 1000, .verify = true}));
  EXPECT_EQ(banded, whole);
}

TEST_F(Sparse, NearlyEmptyDenseRowsGiveTheSameResults) {
  if (test_device() != "cpu") GTEST_SKIP() << "only the CPU takes them as sparse";
  auto rows = documents<double>(64, 20'000, 20, 3);
  const matrix_view<const double> dense = rows.dense();
  std::vector<double> given_sparse(64 * 64), given_dense(64 * 64);
  pairwise(engine, rows.view(), rows.view(), {given_sparse.data(), 64, 64}, {"js"});
  pairwise(engine, dense, dense, {given_dense.data(), 64, 64}, {"js"});
  EXPECT_EQ(given_dense, given_sparse);

  found_rows<double> expected{64, 4}, found{64, 4};
  nearest(engine, rows.view(), rows.view(), expected.view());
  nearest_index<double>(engine, dense).search(dense, found.view());
  EXPECT_EQ(found.values, expected.values);
  EXPECT_EQ(found.indices, expected.indices);

  rows.filled_[41 * 20'000 + 77] = -2;
  EXPECT_THAT([&] { nearest(engine, dense, std::nullopt, found.view()); },
              IsRefusedWith("queries has a negative value, -2, at row 41, bin 77"));
}

TEST_F(Sparse, BadRowsAreNamed) {
  sparse_matrix<float> good{6};
  for (int row = 0; row < 4; ++row) good.add({{row, 1}, {5, 2}});
  const auto expect_refused = [&](const auto& spoil, const std::string& words) {
    sparse_matrix<float> bad = good;
    spoil(bad);
    float out[16];
    found_rows<float> found{4, 1};
    EXPECT_THAT(
        [&] {
          divergence(engine, good.view(), bad.view(), {out, 4});
        },
        IsRefusedWith("q has " + words));
    EXPECT_THAT(
        [&] {
          pairwise(engine, bad.view(), bad.view(), {out, 4, 4});
        },
        IsRefusedWith("p has " + words));
    EXPECT_THAT([&] { nearest(engine, good.view(), bad.view(), found.view()); },
                IsRefusedWith("database has " + words));
  };
  expect_refused([](auto& bad) { bad.indices[5] = 6; }, "an index of 6 at row 2");
  expect_refused([](auto& bad) { bad.indices[2] = -1; }, "an index of -1 at row 1");
  expect_refused([](auto& bad) { bad.starts[2] = 1; }, "row pointers from 2 to 1 at row 1");
  expect_refused([](auto& bad) { bad.starts[4] = 9; }, "row pointers from 6 to 9 at row 3");
  expect_refused([](auto& bad) { bad.starts[0] = -3; }, "row pointers from -3 to 2 at row 0");
  expect_refused([](auto& bad) { bad.values[3] = -0.1F; },
                 "a negative value, -0.1, at row 1, bin 5");
  expect_refused([](auto& bad) { bad.values[4] = NAN; }, "a NaN at row 2, bin 2");
  expect_refused([](auto& bad) { bad.values[6] = bad.values[7] = 0; }, "zero total at row 3");
}

TEST_F(Sparse, BadCallsAreRefused) {
  sparse_matrix<double> p{6}, q{6}, wider{7};
  p.add({{0, 1}}), p.add({});
  q.add({{0, -1}}), q.add({{1, 1}});
  wider.add({{0, 1}});
  double out[4];
  EXPECT_THAT(
      [&] {
        pairwise(engine, p.view(), q.view(), {out, 2, 2});
      },
      IsRefusedWith("p has zero total at row 1"));
  EXPECT_THAT(
      [&] {
        divergence(engine, p.view(), q.view(), {out, 2});
      },
      IsRefusedWith("p has zero total at row 1"));
  EXPECT_THAT(
      [&] {
        pairwise(engine, p.view(), wider.view(), {out, 2, 1});
      },
      IsRefusedWith("6 bins", "7"));
  EXPECT_THAT(
      [&] {
        entropy(engine, wider.view(), {out, 1}, {.logits = true});
      },
      IsRefusedWith("no logits"));
  EXPECT_THAT(
      [&] {
        entropy(engine, wider.view(), {wider.values.data(), 1});
      },
      IsRefusedWith("overlaps"));
}

TEST_F(Sparse, NoRowsGiveNoResults) {
  const sparse_matrix<double> none{3}, some = documents<double>(2, 3, 2, 4);
  EXPECT_NO_THROW(pairwise(engine, none.view(), some.view(), matrix_view<double>{nullptr, 0, 2}));
  EXPECT_NO_THROW(pairwise(engine, some.view(), none.view(), matrix_view<double>{nullptr, 2, 0}));
  EXPECT_NO_THROW(entropy(engine, none.view(), vector_view<double>{}));
  EXPECT_NO_THROW(nearest(engine, none.view(), some.view(), found_rows<double>{0, 1}.view()));
}

}  // namespace
}  // namespace kullback::testing
