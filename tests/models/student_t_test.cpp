#include "tests/models/samples.hpp"

// Student's t at the two ends of its degrees of freedom.

namespace kullback::testing {
namespace {

class StudentT : public BackendTest {
 protected:
  const numbers edges{-inf, -50, -1, 0, 1e-9, 0.3, 2, 2.001, 40, 1e4, inf};
  const numbers weights{1, 2, 30, 0.1, 9, 20, 0.1, 5, 1, 1};
  const sample few{{-7, -1.5, 0, 0.3, 0.3, 2, 11}, {}};
};

TEST_F(StudentT, IsCauchyAtOneDegreeAndNormalAtVeryMany) {
  for (const data_set& data : {data_set(few), data_set(bins{edges, weights})}) {
    const numbers both = divergences(engine, data, "student_t",
                                     {{"df", {1, 1e25}}, {"location", {0.3}}, {"scale", {900}}});
    EXPECT_TRUE(WithinBound(
        both, {divergences(engine, data, "cauchy", {{"location", {0.3}}, {"scale", {900}}})[0],
               divergences(engine, data, "normal", {{"mu", {0.3}}, {"sigma", {900}}})[0]}));
  }
}

TEST_F(StudentT, HoldsFromAlmostNoDegreesToAlmostANormal) {
  const grid axes{{"df", {1e-20, 1e-9, 1.9e-3, 2.1e-3, 31, 33, 1e9}},
                  {"location", {0.3}},
                  {"scale", {1e-120, 0.7}}};
  for (const data_set& data : {data_set(few), data_set(bins{edges, weights})}) {
    for (const char* measure : {"kl", "js", "reverse_kl"}) {
      EXPECT_TRUE(WithinBound(divergences(engine, data, "student_t", axes, {{measure}}),
                              divergences(reference, data, "student_t", axes, {{measure}})))
          << measure;
    }
  }
}

TEST_F(StudentT, LightTailsEndAtTheNormalWithItsErrors) {
  const sample even{{1, 2, 3, 4, 5, 6, 7}, {}};
  const fit_result result = fit(engine, even, "student_t");
  EXPECT_EQ(result.status, fit_status::boundary);
  EXPECT_EQ(result.parameters["df"], inf);
  EXPECT_EQ(result.fitted.family, "normal");
  EXPECT_NEAR(result.parameters["scale"], 2, 1e-12);
  EXPECT_NEAR(result.standard_errors["location"], 2 / std::sqrt(7.), 1e-6);
}

TEST_F(StudentT, ASpikeOnTiedValuesIsNoFitAndWinsNoRanking) {
  const sample tied{{-2.5, -1, 0, 0.5, 3}, {1, 2, 12, 2, 1}};
  EXPECT_THAT([&] { fit(engine, tied, "student_t"); }, IsRefusedWith("no maximum"));
  const std::vector<std::string> both{"student_t", "normal"};
  EXPECT_EQ(rank(engine, tied, both).skipped.at(0).family, "student_t");

  // With df fixed, the scale runs to the end of its domain, as a Cauchy's does.
  EXPECT_EQ(fit(engine, tied, "student_t", {.fixed = {{"df", 1}}}).parameters["scale"], 0);
}

}  // namespace
}  // namespace kullback::testing
