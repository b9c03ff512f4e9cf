#include "tests/models/published_cases.hpp"

// Maximum-likelihood fits to published data, solved in 45-digit arithmetic. fits.json credits each
// data set's source.

namespace kullback::testing {
namespace {

class PublishedFits : public BackendTest {
 protected:
  void expect_reproduced(const published_case& each) {
    SCOPED_TRACE(each.id);
    const auto& expected = each.expected;
    const std::string family = each.family == "formula" ? signal_on_background() : each.family;
    const fit_result result = fit(engine, each.data(), family, each.options);
    EXPECT_EQ(result.status, fit_status::converged) << result.message;
    EXPECT_NEAR(result.log_likelihood, expected["log_likelihood"], 1e-6);
    EXPECT_TRUE(verify_fit(each.data(), each.options, result).passed());
    for (const auto& item : expected["parameters"].items()) {
      const double error = expected["standard_errors"][item.key()];
      EXPECT_NEAR(result.parameters[item.key()], item.value(), 1e-4 * error) << item.key();
      EXPECT_NEAR(result.standard_errors[item.key()], error, 1e-3 * error) << item.key();
    }
    if (expected["kind"] != "censored" && expected["kind"] != "exposure") return;
    EXPECT_EQ(result.parameters.size(), expected["parameters"].size());
    EXPECT_EQ(result.measure, "cross_entropy");
    EXPECT_NEAR(result.divergence, -result.log_likelihood / result.sample_size, 1e-12);
  }

 private:
  static std::string signal_on_background() {
    return define(
        {"z * normal_pdf(x, mu, sigma) / (normal_cdf(2, mu, sigma) - "
         "normal_cdf(0, mu, sigma)) + (1 - z) * exp(-x / tau) / tau / -expm1(-2 / tau)",
         {{"z", {0, 1}}, {"mu", {0, 2}}, {"sigma", {0, inf}}, {"tau", {0, inf}}},
         range{0, 2}});
  }
};

TEST_F(PublishedFits, OfEveryKindOfDataAreReproduced) {
  const std::vector<published_case> cases = published_cases();
  ASSERT_EQ(cases.size(), 5);
  for (const published_case& each : cases) expect_reproduced(each);
}

TEST_F(PublishedFits, ToDataThatTheProjectCannotHoldAreReproduced) {
  const std::vector<published_case> cases = published_cases(true);
  if (cases.empty()) GTEST_SKIP() << "there is no ../shared/cases";
  for (const published_case& each : cases) expect_reproduced(each);
}

TEST_F(PublishedFits, AreAllReproduced) {
  const auto cases = nlohmann::json::parse(std::ifstream("tests/golden/fits/fits.json"));
  ASSERT_EQ(cases.size(), 52);
  for (const auto& expected : cases) {
    const std::string file = expected["file"], family = expected["family"];
    SCOPED_TRACE(::testing::Message() << family << " on " << file);
    const sample data = read_sample("tests/golden/fits/" + file);
    fit_options options;
    if (expected.contains("fixed")) options.fixed["n"] = expected["fixed"]["n"];
    if (expected.contains("truncate"))
      options.model.truncate = range{expected["truncate"][0], expected["truncate"][1]};

    const fit_result result = fit(engine, data, family, options);
    EXPECT_EQ(result.status,
              expected.contains("boundary") ? fit_status::boundary : fit_status::converged)
        << result.message;
    EXPECT_NEAR(result.log_likelihood, expected["log_likelihood"], 1e-6);
    EXPECT_NEAR(result.aic, expected["aic"], 2e-6);
    EXPECT_NEAR(result.divergence, expected.value("divergence", result.divergence),
                bound_at(result.divergence));
    EXPECT_TRUE(verify_fit(data, options, result).passed());
    for (const auto& item : expected["parameters"].items()) {
      const std::string& name = item.key();
      const auto& error = expected["standard_errors"][name];
      if (error.is_null()) {
        EXPECT_EQ(result.parameters[name],
                  item.value().is_null() ? inf : item.value().get<double>())
            << name;
        EXPECT_TRUE(std::isnan(result.standard_errors[name])) << name;
      } else {
        EXPECT_NEAR(result.parameters[name], item.value(), 1e-4 * error.get<double>()) << name;
        EXPECT_NEAR(result.standard_errors[name], error, 1e-3 * error.get<double>()) << name;
      }
    }
  }
}

}  // namespace
}  // namespace kullback::testing
