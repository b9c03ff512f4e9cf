#include "tests/pairs/rows.hpp"
#include "tests/scale/tuned.hpp"

// A caller can cancel only when progress is reported, so a slow card must report after less work.

namespace kullback::testing {
namespace {

using answer = std::vector<double>;

class SlowCard : public BackendTest {
 protected:
  /// Runs on a card that takes the smallest tiles. Its answers hold, and it reports at least
  /// `least` times more than a card of the usual speed.
  void expect_reports(int least, const std::function<answer(context&)>& run) {
    context slow = tuned("float64_slowdown=1073741824");
    int reports = 0;
    engine.options().progress = [&](double) { return --reports, true; };
    slow.options().progress = [&](double) { return ++reports, true; };
    const answer expected = run(engine);
    EXPECT_THAT(run(slow), ::testing::Pointwise(::testing::DoubleNear(1e-11), expected));
    EXPECT_GE(reports, least);
  }
};

TEST_F(SlowCard, CutsRowsIntoSmallerSlabs) {
  for (const std::int64_t bins : {100, 50'000}) {
    const auto p = population{bins}.draw<double>(100'000 / bins, 1);
    const auto q = population{bins}.draw<double>(1, 2);
    expect_reports(20, [&](context& on) {
      answer out(p.rows);
      divergence(on, p.in(), q.in(), {out.data(), p.rows}, {"js"});
      return out;
    });
  }
}

TEST_F(SlowCard, CutsPairsIntoSmallerBlocks) {
  // By products, in tiles, and pair by pair.
  const auto rows = population{4}.draw<double>(200, 1),
             long_rows = population{2000}.draw<double>(9, 2);
  for (const char* measure : {"kl", "js"}) {
    expect_reports(8, [&](context& on) { return all_pairs(on, rows, rows, {measure}).values; });
    expect_reports(
        40, [&](context& on) { return all_pairs(on, long_rows, long_rows, {measure}).values; });
  }
}

TEST_F(SlowCard, CutsASearchIntoSmallerBlocks) {
  const population narrow{4};
  const auto queries = narrow.draw<double>(20, 1), database = narrow.draw<double>(600, 2);
  for (const char* measure : {"kl", "total_variation"}) {
    expect_reports(50, [&](context& on) {
      return search(on, queries, &database, 3, {measure}).values.values;
    });
  }
}

}  // namespace
}  // namespace kullback::testing
