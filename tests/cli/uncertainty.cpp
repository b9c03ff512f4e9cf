#include "tests/cli/shell.hpp"

namespace kullback::testing {
namespace {

using Uncertainty = ShellTest;

const std::string waits = "printf '%s\\n' 3 1 12 7 4 2 9 5.5 | kullback fit - ";

TEST_F(Uncertainty, JsonHasEachFigureThatWasAskedFor) {
  const json_values found =
      json_of(waits + "--family exponential --quantile 0.5,0.99 --test ks,ad --bootstrap 199");
  const double rate = 8 / 43.5;
  EXPECT_NEAR(found.number("/fits/0/covariance/0/0"), rate * rate / 8, 1e-8);
  EXPECT_NEAR(found.number("/fits/0/quantiles/1/value"), std::log(100) / rate, 1e-9);
  for (const std::string end : {"lower", "upper"}) {
    const double ratio = std::log(100) / found.number("/fits/0/quantiles/1/" + end) / rate;
    EXPECT_NEAR(16 * (ratio - 1 - std::log(ratio)), 3.841459, 1e-5);
  }
  EXPECT_NEAR(found.number("/fits/0/quantiles/0/bootstrap_lower"),
              std::log(2) / found.number("/fits/0/bootstrap/upper/rate"), 1e-9);
  EXPECT_EQ(found.text("/fits/0/tests/1/test"), "ad");
  EXPECT_GT(found.number("/fits/0/tests/1/p_value"), 0.1);
}

TEST_F(Uncertainty, EachFamilyAndGroupHasItsRow) {
  const std::string groups =
      "printf '%s\\n' site,x a,1.5 a,2.1 a,4.2 a,3.3 b,7.5 b,9.1 b,8.2 b,12 c,1 | kullback fit - "
      "--by site --family normal,gamma,beta --quantile 0.9 --test cvm";
  const std::string csv = output_of(groups + " --format csv");
  EXPECT_THAT(csv, ::testing::HasSubstr(
                       ",quantile_0.9,quantile_0.9_lower,quantile_0.9_upper,cvm,cvm_p_value,"));
  EXPECT_THAT(output_of(groups), ::testing::ContainsRegex("b +(normal|gamma) +0.9 +11"));
}

TEST_F(Uncertainty, AGroupThatHasNoTestLeavesTheOthersTheirs) {
  const outcome result = run(
      "printf '%s\\n' site,x a,1.5 a,2.1 a,4.2 a,3.3 'b,<1' b,2.5 b,3.1 'b,>5' | kullback fit - "
      "--by site --family normal --test ad --quantile 0.5");
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.out, ::testing::ContainsRegex("a +normal +ad +0"));
  EXPECT_THAT(result.out, ::testing::ContainsRegex("b +normal +0.5 +2"));
  EXPECT_THAT(result.out + result.err, ::testing::HasSubstr("that of b: these tests need"));
}

TEST_F(Uncertainty, TheSeedDecidesTheDraws) {
  const std::string command = waits + "--family gamma --bootstrap 50 --format csv --seed ";
  EXPECT_EQ(output_of(command + "1"), output_of(command + "1 --threads 1"));
  EXPECT_NE(output_of(command + "1"), output_of(command + "2"));
}

TEST_F(Uncertainty, BadOptionsAreRefused) {
  expect_refused(waits + "--quantile 99", {"--quantile", "0.99"});
  expect_refused(waits + "--test chi2", {"--test", "cvm"});
  expect_refused(waits + "--family gamma --quantile 0.9 -o fits.npy", {".npy", ".csv"});
}

}  // namespace
}  // namespace kullback::testing
