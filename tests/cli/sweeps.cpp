#include "tests/cli/shell.hpp"

namespace kullback::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::StrEq;
using SweepSummaries = ShellTest;

// The mean is 10.71, and the 95% interval runs from 10.08 to 11.36.
const std::string poisson =
                      "kullback sweep examples/calls.csv --family poisson --grid lambda=4:16:0.1",
                  two =
                      "kullback sweep examples/calls.csv --family negative_binomial --grid r=5,500 "
                      "--grid mean=9,11,13";

TEST_F(SweepSummaries, AreAllInTheJson) {
  const json_values found = json_of(poisson + " --top 3 --profile lambda --region 0.95");
  EXPECT_EQ(found.number("/top/1/parameters/lambda"), 10.8);
  EXPECT_EQ(found.number("/top/2/index"), 66);
  EXPECT_EQ(found.number("/profiles/lambda/values/67"), 10.7);
  EXPECT_EQ(found.number("/profiles/lambda/divergences/67"), found.number("/divergence"));
  EXPECT_EQ(found.number("/region/candidates"), 13);
  EXPECT_EQ(found.number("/region/lower/lambda"), 10.1);
  EXPECT_EQ(found.number("/region/upper/lambda"), 11.3);
}

TEST_F(SweepSummaries, AreOneTableInCsv) {
  EXPECT_THAT(output_of(two + " --top 2 -o top.csv >/dev/null && cut -d, -f1,2 top.csv"),
              StrEq("r,mean\n500,11\n500,9\n"));
  EXPECT_THAT(output_of(two + " --profile mean --region 0.95 --format csv | cut -d, -f1,3"),
              StrEq("mean,in_region\n9,false\n11,true\n13,false\n"));
  EXPECT_EQ(output_of(poisson + " --region 0.95 --format csv | grep -c true"), "13\n");
  expect_refused(two + " --top 2 --profile r --format csv", {"one table", "JSON"});
}

TEST_F(SweepSummaries, SayWhereARegionIsCutOffOrHasNoMeaning) {
  EXPECT_THAT(output_of(two + " --region 0.95"),
              AllOf(HasSubstr("1 candidate"), HasSubstr("edge")));
  expect_refused(poisson + " --region 0.95 --measure js", {"kl", "js"});
  expect_refused(poisson + " --region 95", {"between 0 and 1"});
  expect_refused(poisson + " --profile mu", {"'mu'", "lambda"});
}

TEST_F(SweepSummaries, AFitDrawsEachKindOfChart) {
  const std::string fit = "kullback fit examples/fans.csv --censored status --family weibull ";
  EXPECT_THAT(output_of(fit + "--plot a.svg --plot-kind survival --plot-scale linear; cat a.svg"),
              AllOf(HasSubstr("Kaplan–Meier"), HasSubstr(">hours<")));
  expect_refused(fit + "--plot a.svg --plot-kind pp", {"'pp'", "qq"});
}

}  // namespace
}  // namespace kullback::testing
