#include <algorithm>
#include <cmath>
#include <deque>
#include <numeric>
#include <random>

#include "tests/support/backend_test.hpp"

namespace kullback::testing {
namespace {

using numbers = std::vector<double>;
using texts = std::vector<std::string>;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class Drift : public ::testing::Test {
 protected:
  data_column column(std::string name, numbers values, column_kind kind = column_kind::number) {
    const numbers& kept = memory_.emplace_back(std::move(values));
    return {std::move(name), vector_view<const double>{kept.data(), std::ssize(kept)}, kind};
  }
  /// Each label in turn, for so many rows.
  data_column cycling(std::string name, texts labels, int rows) {
    numbers codes(rows);
    for (int row = 0; row < rows; ++row) codes[row] = static_cast<double>(row % labels.size());
    data_column made = column(std::move(name), codes, column_kind::category);
    made.labels = std::move(labels);
    return made;
  }
  numbers normal(std::size_t size, double mean = 0) {
    numbers values(size);
    for (double& value : values) value = std::normal_distribution<double>(mean)(random);
    return values;
  }
  drift_result compare(const std::vector<data_column>& current,
                       const std::vector<data_column>& reference,
                       const drift_options& options = {}) {
    return drift(engine, current, reference, options);
  }
  texts groups_of(const texts& dates, const std::string& period,
                  std::optional<bool> day_first = {}) {
    const int rows = static_cast<int>(dates.size());
    return compare({cycling("t", dates, rows), column("x", numbers(rows))}, {column("x", {0})},
                   {.by = "t:" + period, .day_first = day_first})
        .groups;
  }

  context engine{"cpu"};
  std::mt19937_64 random{18};

 private:
  std::deque<numbers> memory_;
};

TEST_F(Drift, TheEdgesAreTheReferencesQuantilesInAnyOrderAndWithTies) {
  numbers values = normal(30'001);
  for (int variant = 0; variant < 3; ++variant) {
    if (variant == 1) std::sort(values.begin(), values.end());
    if (variant == 2) std::fill_n(values.begin() + 14'000, 2000, values[14'000]);
    numbers sorted = values, deciles{-HUGE_VAL};
    std::sort(sorted.begin(), sorted.end());
    for (std::size_t cut = 1; cut < 10; ++cut) deciles.push_back(sorted[cut * 3000]);
    deciles.push_back(HUGE_VAL);
    const counted_column found = histogram(engine, column("", normal(500)), column("", values));
    EXPECT_EQ(found.bins.edges, deciles);
    for (std::size_t bin = 0; bin < 10; ++bin) {
      const auto is_inside = [&](double x) { return x >= deciles[bin] && x < deciles[bin + 1]; };
      EXPECT_EQ(found.reference[bin], std::count_if(values.begin(), values.end(), is_inside));
    }
  }
}

TEST_F(Drift, EveryStoredTypeAndStrideGivesTheSameCounts) {
  const std::int32_t small[] = {1, 9, 2, 9, 2, 9};
  const std::int64_t large[] = {2, 2, 1};
  const float single[] = {0.1F, 0.1F, NAN};
  const counted_column whole = histogram(engine, {"", vector_view<const std::int32_t>{small, 3, 2}},
                                         {"", vector_view<const std::int64_t>{large + 2, 3, -1}});
  EXPECT_THAT(whole.current, ElementsAre(1, 2));
  EXPECT_THAT(whole.reference, ElementsAre(1, 2));
  const counted_column mixed =
      histogram(engine, {"", vector_view<const float>{single, 3}}, column("", {0.1, 0.1}));
  EXPECT_THAT(mixed.labels, ElementsAre("0.1", "(missing)"));
  EXPECT_THAT(mixed.current, ElementsAre(2, 1));
}

TEST_F(Drift, ManyRowsAreCountedAlikeOnAnyNumberOfThreads) {
  const std::vector current{column("x", normal(600'000, 0.01))},
      reference{column("x", normal(900))};
  const numbers counts = compare(current, reference).columns[0].current;
  EXPECT_EQ(std::accumulate(counts.begin(), counts.end(), 0.0), 600'000);
  engine.options().threads = 3;
  EXPECT_EQ(compare(current, reference).columns[0].current, counts);
}

TEST_F(Drift, ItReportsWhatChangedWorstFirst) {
  numbers ids(400);
  std::iota(ids.begin(), ids.end(), 1);
  const drift_result found =
      compare({column("id", ids), column("same", normal(400)), column("moved", normal(400, 0.5)),
               cycling("kind", {"a", "b", "new"}, 400), cycling("retyped", {"x"}, 400),
               column("added", ids)},
              {column("ID", ids), column("same", normal(400)), column("moved", normal(400)),
               cycling("kind", {"b", "a"}, 400), column("retyped", ids), column("gone", ids)});
  EXPECT_EQ(found.summary, "2 of 3 columns drifted: 'kind' and 'moved'.");
  const counted_column& worst = found.columns[found.rows[0].column];
  EXPECT_EQ(worst.labels[found.rows[0].top_bin], "new");
  EXPECT_THAT(worst.new_categories, ElementsAre("new"));
  EXPECT_THAT(found.notes,
              ElementsAre("'kind' has 'new', which the reference never saw.",
                          "'id' is skipped: it looks like an identifier.",
                          "'retyped' is skipped: its type changed from numbers to categories.",
                          "'added' is skipped: it is missing from the reference.",
                          "'gone' is skipped: it is missing from the current table."));
}

TEST_F(Drift, ValuesBeyondGivenEdgesAndInfiniteOnesAreCounted) {
  const std::vector current{column("x", {-1, 0, 2, 3, HUGE_VAL, NAN})}, reference{column("x", {1})};
  const counted_column found =
      compare(current, reference, {.bins = {.edges = {0, 1, 2}}}).columns[0];
  EXPECT_THAT(found.labels, ElementsAre("< 0", "[0, 1)", "[1, 2]", "> 2", "(missing)"));
  EXPECT_THAT(found.current, ElementsAre(1, 1, 1, 2, 1));
  EXPECT_THAT(compare(current, reference).columns[0].current, ElementsAre(2, 0, 3, 1));
}

TEST_F(Drift, AGroupMeetsItsOwnPartOfTheReferenceOrElseAllOfIt) {
  const std::vector current{cycling("shop", {"north", "south", "west"}, 30),
                            column("x", numbers(30))};
  const drift_result found = compare(
      current, {cycling("shop", {"south", "north", "east"}, 6), column("x", {0, 1, 1, 0, 1, 1})},
      {.by = "shop"});
  EXPECT_THAT(found.groups, ElementsAre("north", "south", "west"));
  EXPECT_THAT(found.columns[0].reference, ElementsAre(0, 2, 2, 0, 2, 4));
  EXPECT_THAT(found.notes, Contains(HasSubstr("no rows of 'east'")));
  EXPECT_THAT(compare(current, {column("x", {0, 1, 1})}, {.by = "shop"}).columns[0].reference,
              ElementsAre(1, 2));
}

TEST_F(Drift, DatesFallIntoPeriods) {
  const texts dates{"2024-12-29T23:59:59.5+01:00", "30 Dec 2024", "2025/1/1 1:05 PM", "31.12.1969"};
  EXPECT_THAT(groups_of(dates, "week"), ElementsAre("1969-12-29", "2024-12-23", "2024-12-30"));
  EXPECT_THAT(groups_of(dates, "month"), ElementsAre("1969-12", "2024-12", "2025-01"));
  EXPECT_THAT(groups_of(dates, "quarter"), ElementsAre("1969-Q4", "2024-Q4", "2025-Q1"));
  EXPECT_THAT(groups_of(dates, "year"), ElementsAre("1969", "2024", "2025"));
  EXPECT_THAT(groups_of(dates, "hour"), Contains("2025-01-01 13:00"));
  EXPECT_THAT(groups_of({"3/6/24", "25/6/24", ""}, "day"),
              ElementsAre("2024-06-03", "2024-06-25", "(missing)"));
  EXPECT_THAT(groups_of({"03/06/2024"}, "day", false), ElementsAre("2024-03-06"));
  EXPECT_THAT([&] { groups_of({"03/06/2024"}, "day"); }, IsRefusedWith("2024-06-03 or 2024-03-06"));
  EXPECT_THAT([&] { groups_of({"2023-02-29"}, "day"); },
              IsRefusedWith("'2023-02-29' is not a date"));
  EXPECT_THAT([&] { groups_of(dates, "fortnight"); }, IsRefusedWith("not a period"));
}

TEST_F(Drift, BadTablesAreRefused) {
  const data_column x = column("x", {1, 2});
  data_column coded = column("x", {0, 1}, column_kind::category);
  coded.labels = {"only"};
  EXPECT_THAT([&] { compare({x, x}, {x}); }, IsRefusedWith("more than one column named 'x'"));
  EXPECT_THAT([&] { compare({x, column("y", {1})}, {x}); }, IsRefusedWith("'y' has 1 rows"));
  EXPECT_THAT([&] { compare({x}, {column("x", {})}); }, IsRefusedWith("reference has no rows"));
  EXPECT_THAT([&] { compare({coded}, {coded}); }, IsRefusedWith("1 labels, but the value 1"));
  EXPECT_THAT([&] { compare({x}, {x}, {.columns = {"z"}}); }, IsRefusedWith("a column 'z'"));
  EXPECT_THAT([&] { compare({x}, {x}, {.by = "x"}); }, IsRefusedWith("no column to compare"));
  EXPECT_THAT([&] { compare({x}, {x}, {.tolerance = NAN}); }, IsRefusedWith("tolerance"));
}

}  // namespace
}  // namespace kullback::testing
