#include "tests/models/samples.hpp"

namespace kullback::testing {
namespace {

class SweepErrors : public BackendTest {
 protected:
  auto sweeping(const sample& data, const std::string& family, const grid& axes,
                const model_options& options = {}) {
    return [=, this] { sweep(engine, data, family, axes, {options}); };
  }
  const grid lambda{{"lambda", {1, 2}}};
};

TEST_F(SweepErrors, NameTheObservation) {
  EXPECT_THAT(sweeping({}, "poisson", lambda), IsRefusedWith("empty"));
  EXPECT_THAT(sweeping({{1, -2}, {}}, "poisson", lambda),
              IsRefusedWith("observation 1", "-2", "negative"));
  EXPECT_THAT(sweeping({{1, 2, 2.5}, {}}, "poisson", lambda),
              IsRefusedWith("observation 2", "fractional"));
  EXPECT_THAT(sweeping({{NAN}, {}}, "poisson", lambda), IsRefusedWith("observation 0", "nan"));
  EXPECT_THAT(sweeping({{1, 2}, {3, -1}}, "poisson", lambda), IsRefusedWith("count 1", "negative"));
  EXPECT_THAT(sweeping({{1, 2}, {3}}, "poisson", lambda), IsRefusedWith("2 outcomes", "1 counts"));
  EXPECT_THAT(sweeping({{1, 7}, {}}, "poisson", lambda, {.truncate = range{0, 5}}),
              IsRefusedWith("observation 1", "truncation"));
}

TEST_F(SweepErrors, AnOutputMayNotReplaceAnInput) {
  numbers values{1, 2};
  const sweep_options in_place{.divergences = values};
  EXPECT_THAT(
      [&] { sweep(engine, calls(), "poisson", {axis::borrowed("lambda", values)}, in_place); },
      IsRefusedWith("overlaps an axis"));
  EXPECT_THAT([&] { sweep(engine, observations{values}, "poisson", lambda, in_place); },
              IsRefusedWith("overlaps the data"));
}

TEST_F(SweepErrors, NameTheFamilyOrParameter) {
  EXPECT_THAT(sweeping(calls(), "poison", lambda), IsRefusedWith("'poison'", "poisson"));
  EXPECT_THAT(sweeping(calls(), "poisson", {{"mu", {1}}}), IsRefusedWith("'mu'", "lambda"));
  EXPECT_THAT(sweeping(calls(), "binomial", {{"p", {0.5}}}), IsRefusedWith("n is missing"));
  EXPECT_THAT(sweeping(calls(), "poisson", {lambda[0], lambda[0]}), IsRefusedWith("twice"));
  EXPECT_THAT(sweeping(calls(), "negative_binomial", {{"r", {1}}, {"p", {0.5}}, {"mean", {2}}}),
              IsRefusedWith("not both"));
  EXPECT_THAT(sweeping(calls(), "poisson", lambda, {"jeffreys"}), IsRefusedWith("jeffreys", "js"));
}

TEST_F(SweepErrors, NameTheCandidateOutsideTheDomain) {
  EXPECT_THAT(
      sweeping(calls(), "negative_binomial", {axis::parse("p=0.25:2:0.25"), {"r", {1, 2, 3}}}),
      IsRefusedWith("(0, 1]", "candidate 12", "p = 1.25"));
  EXPECT_THAT(sweeping(calls(), "poisson", {{"lambda", {1, 2, 3, 4, 5, NAN, 7}}}),
              IsRefusedWith("candidate 5"));
  EXPECT_THAT(sweeping(calls(), "binomial", {axis::parse("n=20:21:0.5"), {"p", {0.5}}}),
              IsRefusedWith("whole", "n = 20.5"));
}

TEST_F(SweepErrors, SayWhichOutcomeIsImpossible) {
  EXPECT_THAT(sweeping(calls(), "binomial", {axis::parse("n=5:12:1"), {"p", {0.5}}}),
              IsRefusedWith("+inf", "outcome 19 is impossible"));
  EXPECT_THAT(sweeping({{2, 0}, {}}, "logseries", {{"p", {0.5}}}),
              IsRefusedWith("observation 1", "impossible"));
}

TEST_F(SweepErrors, NameTheEdge) {
  const numbers edges{0, 2, 1}, weights{1, 1};
  const grid one{{"mu", {0}}, {"sigma", {1}}};
  EXPECT_THAT([&] { sweep(engine, bins{edges, weights}, "normal", one); }, IsRefusedWith("edge 2"));
  EXPECT_THAT([&] { sweep(engine, bins{edges, edges}, "normal", one); }, IsRefusedWith("4 edges"));
}

TEST(Devices, AnUnknownOrMissingOneIsAnError) {
  EXPECT_THAT([] { context engine("tpu"); }, IsRefusedWith("'tpu'"));
  EXPECT_THROW(context("cuda:99"), device_unavailable);
}

TEST(Devices, AutoKeepsASmallSweepOnTheCpu) {
  context engine;
  sweep(engine, calls(), "poisson", {axis::parse("lambda=4:16:0.1")});
  EXPECT_EQ(engine.last_device(), "cpu");
}

}  // namespace
}  // namespace kullback::testing
