#include "tests/models/samples.hpp"

namespace kullback::testing {
namespace {

using ::testing::ElementsAre;

TEST(Axis, StepsLandOnTheNearestDoubleToEachDecimal) {
  const axis lambda = axis::parse("lambda=4:16:0.1");
  ASSERT_EQ(lambda.size(), 121);
  for (int i = 0; i < 121; ++i) EXPECT_EQ(lambda[i], (40 + i) / 10.);
  EXPECT_THAT(values_of(axis::parse("p=0:0.3:0.1")), ElementsAre(0, 0.1, 0.2, 0.3));
  EXPECT_THAT(values_of(axis::parse("mu=1:-1:-0.75")), ElementsAre(1, 0.25, -0.5));
  EXPECT_EQ(axis::stepped("x", 0, 1, 1. / 3).size(), 4);
}

TEST(Axis, CountsAndListsKeepTheirEnds) {
  EXPECT_THAT(values_of(axis::parse("p=0.1:0.5/5")), ElementsAre(0.1, 0.2, 0.3, 0.4, 0.5));
  EXPECT_THAT(values_of(axis::parse("r=0.01:100/5log")), ElementsAre(0.01, 0.1, 1, 10, 100));
  EXPECT_THAT(values_of(axis::parse(" n = 1, 2,5 ")), ElementsAre(1, 2, 5));
  EXPECT_THAT(values_of(axis::parse("n=12")), ElementsAre(12));
}

TEST(Axis, ABillionValuesAreComputedOnDemand) {
  const axis wide = axis::parse("r=0.01:100/1000000001log");
  EXPECT_EQ(wide[0], 0.01);
  EXPECT_DOUBLE_EQ(wide[500'000'000], 1);
  EXPECT_EQ(wide[1'000'000'000], 100);
  EXPECT_EQ(axis::parse("x=0:1:1e-9")[123'456'789], 0.123456789);
}

TEST(Axis, BadTextIsRefusedWithItsCause) {
  const std::pair<const char*, const char*> cases[] = {
      {"lambda=1:2:0", "not zero"},  {"lambda=5:1:1", "empty"},
      {"lambda=", "empty"},          {"lambda=1:2/0", "empty"},
      {"lambda=1:x:1", "'x'"},       {"lambda=1,,2", "''"},
      {"4:16:1", "NAME="},           {"lambda=1:2", "NAME="},
      {"lambda=1:2/2.5", "NAME="},   {"lambda=0:2/5log", "positive"},
      {"lambda=1:inf:1", "finite"},  {"lambda=0:1:1e-300", "limit"},
      {"lambda=0:1/1e300", "limit"}, {"lambda=0:1:nan", "finite"}};
  for (const auto& refused : cases) {
    EXPECT_THAT([&] { axis::parse(refused.first); }, IsRefusedWith(refused.second))
        << refused.first;
  }
}

TEST(Axis, ARangeNeverLeavesItsEnds) {
  for (const char* backwards : {"x=5e-324:0:9", "x=0:1e-300:-1e300"}) {
    EXPECT_THAT([&] { axis::parse(backwards); }, IsRefusedWith("empty")) << backwards;
  }
  for (const char* dense :
       {"x=0:5e-323/8", "x=0.999999999999:1/200000log", "x=5e-324:1e-320/200000log"}) {
    EXPECT_THAT([&] { axis::parse(dense); }, IsRefusedWith("too fine")) << dense;
  }
}

TEST(Grid, CountsProductsAndPairs) {
  const grid axes{{"a", {1, 2, 3}}, {"b", {4}}, {"c", {5, 6, 7}}};
  EXPECT_EQ(count_candidates(axes), 9);
  EXPECT_EQ(count_candidates(axes, true), 3);
  EXPECT_THAT(
      [] {
        count_candidates({{"a", {1, 2, 3}}, {"b", {1, 2}}}, true);
      },
      IsRefusedWith("b has 2"));
  const axis huge = axis::parse("a=1:1e12:1");
  EXPECT_THAT([&] { count_candidates({huge, huge}); }, IsRefusedWith("2^53"));
}

}  // namespace
}  // namespace kullback::testing
