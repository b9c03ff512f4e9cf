#include "tests/cli/shell.hpp"

namespace kullback::testing {
namespace {

using Formula = ShellTest;

const std::string poisson = " examples/calls.csv --discrete --formula 'm^x / gamma(x + 1)' ";

TEST_F(Formula, IsRankedAmongBuiltInFamilies) {
  const json_values found =
      json_of("kullback fit" + poisson + "--parameter m=0:inf --name mine --family geometric");
  EXPECT_EQ(found.text("/fits/0/family"), "mine");
  EXPECT_NEAR(found.number("/fits/0/parameters/m"), 10.71, 1e-6);
  EXPECT_EQ(found.text("/fits/1/family"), "geometric");
}

TEST_F(Formula, OptionsThatDisagreeAreRefused) {
  expect_refused("kullback fit" + poisson, {"column 1", "m"});
  expect_refused("kullback fit" + poisson + "--parameter m", {"NAME=LOWER:UPPER"});
  expect_refused("kullback fit" + poisson + "--parameter m=0:inf --start m=1,m=2", {"twice"});
  expect_refused("kullback fit" + poisson + "--parameter m=0:inf --start m=-1", {"starts at -1"});
  expect_refused("kullback sweep" + poisson + "--grid m=1,2 --family poisson", {"not both"});
  expect_refused("kullback fit examples/calls.csv --discrete", {"--formula"});
}

TEST_F(Formula, AFalseClaimToBeNormalisedIsRefused) {
  expect_refused("kullback sweep" + poisson + "--grid m=1,2 --normalised", {"normalised", "m = "});
}

}  // namespace
}  // namespace kullback::testing
