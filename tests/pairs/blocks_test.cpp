#include "tests/pairs/rows.hpp"

namespace kullback::testing {
namespace {

class Blocks : public BackendTest {
 protected:
  /// Copies what it is asked for, as a reader of a file would.
  row_source<float> source_of(const matrix<float>& all) {
    return {all.rows, all.columns,
            [&](std::int64_t first, std::int64_t count, std::vector<float>& scratch) {
              most_read = std::max(most_read, count);
              scratch.assign(&all.in()(first, 0), &all.in()(first + count, 0));
              return matrix_view<const float>{scratch.data(), count, all.columns};
            }};
  }

  /// The fault that a call throws.
  static fault fault_of(const std::function<void()>& call) try {
    call();
    return {};
  } catch (const invalid_input& error) {
    EXPECT_EQ(error.what(), error.message());
    return error;
  }

  const population rows{.bins = 8, .clusters = 9, .zeros = 0.05};
  matrix<float> p = rows.draw<float>(11, 1), q = rows.draw<float>(37, 2);
  const row_source<float> from_p = source_of(p), from_q = source_of(q);
  const block_options small{.bytes = 140, .verify = true};
  std::int64_t most_read = 0;

  found<float> results{0, 0};
  const result_sink<float> sink = [this](const result_block<float>& block) {
    const auto append = [&](auto& all, auto part) {
      all.values.insert(all.values.end(), part.data, part.data + part.rows * part.columns);
      all.rows += part.rows;
      all.columns = part.columns;
    };
    EXPECT_EQ(block.first_row, results.values.rows);
    append(results.values, block.values);
    append(results.indices, block.indices);
  };
};

TEST_F(Blocks, GiveEachRowsDivergenceAndEntropy) {
  const matrix<float> one = rows.draw<float>(1, 3);
  const verification check = divergence(engine, source_of(one), from_q, sink, {"js"}, small);
  EXPECT_TRUE(Passes(check));
  EXPECT_EQ(check.checked, q.rows);
  EXPECT_TRUE(
      Passes(verify_divergence(one.in(), q.in(), {results.values.in().data, q.rows}, {"js"})));
  results = {0, 0};
  entropy(engine, from_q, sink, {.base = 2}, small);
  EXPECT_TRUE(Passes(verify_entropy(q.in(), {results.values.in().data, q.rows}, {.base = 2})));
  EXPECT_EQ(most_read, 2);
}

TEST_F(Blocks, FillTheWholeMatrix) {
  const verification check = pairwise(engine, from_p, from_q, sink, {"js"}, small);
  EXPECT_TRUE(Passes(check));
  EXPECT_EQ(check.checked, p.rows * q.rows);
  EXPECT_TRUE(Passes(verify_pairwise(p.in(), q.in(), results.values.in(), {"js"})));
  EXPECT_EQ(most_read, 4);
}

TEST_F(Blocks, MergeNeighboursAndLeaveEachQueryOut) {
  for (const std::int64_t memory_limit : {0, 20'000}) {
    engine.options().memory_limit = memory_limit;
    for (const std::int64_t k : {2, 36}) {
      results = {0, 0};
      EXPECT_TRUE(Passes(nearest(engine, from_p, from_q, k, sink, {}, small)));
      EXPECT_TRUE(results.indices == search(reference, p, &q, k).indices);
    }
    results = {0, 0};
    EXPECT_TRUE(Passes(nearest(engine, from_q, from_q, 5, sink, {}, small)));
    EXPECT_TRUE(results.indices == search(reference, q, nullptr, 5).indices);
  }
  EXPECT_LT(most_read, q.rows);
}

TEST_F(Blocks, GiveAFaultItsPlaceInTheWholeBeforeAnyPair) {
  const auto place_of = [](const fault& found) {
    return std::tuple(found.cause, found.argument, found.row, found.bin);
  };
  q(35, 3) = -2;
  const fault negative = fault_of([&] { pairwise(engine, from_p, from_q, sink, {}, small); });
  EXPECT_EQ(place_of(negative), std::tuple(cause::negative_weight, "q", 35, 3));
  EXPECT_EQ(negative.value, -2);
  EXPECT_EQ(place_of(fault_of([&] { nearest(engine, from_p, from_q, 1, sink, {}, small); })),
            std::tuple(cause::negative_weight, "database", 35, 3));
  std::fill_n(&p(10, 0), p.columns, 0);
  EXPECT_EQ(place_of(fault_of([&] { nearest(engine, from_p, from_q, 1, sink, {}, small); })),
            std::tuple(cause::zero_total, "queries", 10, -1));
  EXPECT_EQ(results.values.rows, 0);

  const matrix<float> good = rows.draw<float>(q.rows, 4);
  EXPECT_EQ(
      place_of(fault_of([&] { divergence(engine, source_of(good), from_q, sink, {}, small); })),
      std::tuple(cause::negative_weight, "q", 35, 3));
}

TEST_F(Blocks, RefuseWhatCannotBeRead) {
  row_source<float> wide = from_p;
  ++wide.bins;
  EXPECT_THAT([&] { entropy(engine, wide, sink); }, IsRefusedWith("a source was asked for"));
  EXPECT_THAT(
      [&] {
        entropy(engine, row_source<float>{3, 3}, sink);
      },
      IsRefusedWith("a way to read"));
  EXPECT_THAT([&] { entropy(engine, from_p, sink, {}, {.bytes = 0}); }, IsRefusedWith("1 byte"));
  EXPECT_THAT([&] { divergence(engine, from_p, from_q, sink); }, IsRefusedWith("shapes differ"));
  EXPECT_THAT([&] { nearest(engine, from_p, from_p, 11, sink); }, IsRefusedWith("10 other rows"));
  EXPECT_EQ(fault_of([&] { pairwise(engine, from_p, from_q, sink, {"lk"}); }).cause,
            cause::unknown_name);
}

TEST_F(Blocks, ReportTheProgressOfTheWholeAndCanBeCancelled) {
  std::vector<double> shares;
  engine.options().progress = [&](double share) { return shares.emplace_back(share) < 0.5; };
  EXPECT_THROW(pairwise(engine, from_p, from_q, sink, {}, small), cancelled);
  EXPECT_TRUE(std::ranges::is_sorted(shares));
  EXPECT_EQ(results.values.rows, p.rows / 2);
}

}  // namespace
}  // namespace kullback::testing
