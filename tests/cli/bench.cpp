#include "tests/cli/shell.hpp"
#include "tests/support/backend_test.hpp"

namespace kullback::testing {
namespace {

using ::testing::HasSubstr;
class Bench : public ShellTest {};

TEST_F(Bench, TimesAndVerifiesEachJobBesideTheCpu) {
  const outcome result =
      run("kullback bench --sizes 12,20 --plot times.svg --format json --device " + test_device());
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(result.err, HasSubstr("verify passed"));
  const json_values json(result.out);
  EXPECT_GT(json.number("/devices/0/bytes_per_second"), 0);
  EXPECT_EQ(json.text("/series/0/job"), "sweep");
  EXPECT_EQ(json.number("/series/0/timings/1/size"), 20);
  EXPECT_EQ(json.number("/series/0/timings/1/speed_up"), 1);
  EXPECT_THAT(output_of("cat times.svg"), HasSubstr("database rows"));
  for (const char* job : {"formula", "censored", "bootstrap", "logits", "significance", "sparse"})
    EXPECT_THAT(output_of("cat times.svg"), HasSubstr(job + std::string(": ")));
}

TEST_F(Bench, TimesAGpuWithAndWithoutTransfers) {
  const outcome result =
      run("kullback bench --jobs compare --sizes 12 --format csv --device " + test_device());
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(result.out, HasSubstr("compare,cpu,false,12,"));
  if (test_device() == "cuda") {
    EXPECT_THAT(result.out, HasSubstr("compare,cuda:0,false,12,"));
    EXPECT_THAT(result.out, HasSubstr("compare,cuda:0,true,12,"));
  }
}

TEST_F(Bench, RefusesAnUnknownJobOrTooLargeASize) {
  expect_refused("kullback bench --jobs sweeps", {"--jobs", "'sweep'"});
  expect_refused("kullback bench --sizes 100000", {"pairwise takes at most 65536"});
}

}  // namespace
}  // namespace kullback::testing
