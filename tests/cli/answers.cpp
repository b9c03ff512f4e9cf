#include "tests/cli/shell.hpp"

namespace kullback::testing {
namespace {

using ::testing::StartsWith;

/// Known values through the whole program, on the back end that CTest chose.
class Answers : public ShellTest {
 protected:
  static json_values answer(const std::string& command) {
    json_values values = json_of("kullback " + command + " --verify --device " + test_device());
    EXPECT_THAT(values.text("/device"), StartsWith(test_device()));
    return values;
  }
};

TEST_F(Answers, Sweep) {
  const json_values found =
      answer("sweep examples/calls.csv --family poisson --grid lambda=4:16:0.1");
  EXPECT_EQ(found.text("/family"), "poisson");
  EXPECT_EQ(found.text("/measure"), "kl");
  EXPECT_EQ(found.text("/unit"), "nats");
  EXPECT_EQ(found.text("/candidates"), "121");
  EXPECT_EQ(found.text("/best/lambda"), "10.7");
  EXPECT_EQ(found.text("/on_edge"), "false");
  EXPECT_NEAR(found.number("/divergence"), 0.104792159232172, 2e-11);
}

TEST_F(Answers, SweepOfAFormula) {
  const json_values found = answer(
      "sweep examples/calls.csv --formula 'lambda^x / gamma(x + 1)' --discrete --name mine "
      "--grid lambda=4:16:0.1");
  EXPECT_EQ(found.text("/family"), "mine");
  EXPECT_EQ(found.text("/best/lambda"), "10.7");
  EXPECT_NEAR(found.number("/divergence"), 0.104792159232172, 2e-9);
}

TEST_F(Answers, Fit) {
  const json_values found = answer("fit examples/calls.csv --family geometric,poisson,binomial");
  EXPECT_EQ(found.text("/fits/0/family"), "poisson");
  EXPECT_NEAR(found.number("/fits/0/parameters/lambda"), 10.71, 3e-5);
  EXPECT_NEAR(found.number("/fits/0/standard_errors/lambda"), 0.327261363439071, 3e-4);
  EXPECT_NEAR(found.number("/fits/0/divergence"), 0.104787487790027, 2e-11);
  EXPECT_NEAR(found.number("/fits/0/log_likelihood"), -260.0897966699344, 1e-6);
  EXPECT_EQ(found.text("/fits/0/boundary"), "null");
  EXPECT_EQ(found.text("/skipped/0/family"), "binomial");
}

TEST_F(Answers, CompareAndEntropy) {
  save("p.csv", "0.1,0.4,0.5\n");
  save("q.csv", "80,15,5\n1,4,5\n1,0,1\n");
  const json_values found = answer("compare p.csv q.csv --base 2");
  EXPECT_EQ(found.text("/unit"), "bits");
  EXPECT_NEAR(found.number("/divergences/0"), 1.92697904715522, 2e-12);
  EXPECT_NEAR(found.number("/divergences/1"), 0, 1e-28);
  EXPECT_EQ(found.text("/divergences/2"), "inf");
  EXPECT_NEAR(answer("entropy q.csv --base 2").number("/entropies/2"), 1, 1e-12);
}

TEST_F(Answers, LabelsAreMatched) {
  save("p.csv", "red,30\nblue,10\n");
  save("q.csv", "blue,19\ngreen,1\nred,60\n");
  EXPECT_NEAR(answer("compare p.csv q.csv --measure js").number("/divergences/0"),
              0.00441230686614869, 5e-15);
}

TEST_F(Answers, PairwiseAndNearest) {
  save("p.npy", npy_file<float>("<f4", "(3, 2)", {2, 2, 1, 3, 9, 1}));
  const json_values matrix = answer("pairwise p.npy --base 2");
  EXPECT_NEAR(matrix.number("/divergences/0/1"), 0.207518749639422, 2e-5);
  EXPECT_NEAR(matrix.number("/divergences/1/0"), 0.188721875540867, 2e-5);
  const json_values near = answer("nearest p.npy -k 2");
  EXPECT_EQ(near.text("/measure"), "js");
  EXPECT_EQ(near.text("/indices/0/0"), "1");
  EXPECT_EQ(near.text("/indices/2/1"), "1");
}

}  // namespace
}  // namespace kullback::testing
