#include <numeric>

#include "host/cli/bench/bench_data.hpp"
#include "host/cli/bench/bench_jobs.hpp"

namespace kullback::cli {
namespace {

constexpr std::int64_t outcomes = 256, fit_outcomes = 24, sample_size = 100, verified_fits = 100;
/// Two logarithms and a step, at the length of their polynomials.
constexpr double operations_per_js_term = 64;

struct count_data {
  count_data(std::int64_t sets, std::int64_t width)
      : values(width), weights(random_weights<double>(sets * width)) {
    std::iota(values.begin(), values.end(), 0);
    for (std::int64_t set = 0; set < sets; ++set)
      batch.emplace_back(counts{values, std::span(weights).subspan(set * width, width)});
  }

  std::vector<double> values, weights;
  std::vector<data_set> batch;
};

bench_instance sweep_of(context& engine, std::string_view family, const grid& axes) {
  const auto data = std::make_shared<count_data>(1, outcomes);
  const auto result = std::make_shared<sweep_result>();
  const sweep_options options{{"js"}, true};
  return {[=, &engine] { *result = sweep(engine, data->batch[0], family, axes, options); },
          [=, &engine] {
            return verify_sweep(engine, data->batch[0], family, axes, options, *result);
          }};
}

bench_instance prepare_sweep(context& engine, std::int64_t size, bool) {
  return sweep_of(engine, "negative_binomial",
                  {axis::linear("r", 0.5, 8, size), axis::linear("mean", 60, 200, size)});
}

bench_instance prepare_formula(context& engine, std::int64_t size, bool) {
  constexpr range positive{0, std::numeric_limits<double>::infinity()};
  const std::string& family = define({.formula = "lambda^x / gamma(x + 1)^nu",
                                      .parameters = {{"lambda", positive}, {"nu", positive}},
                                      .discrete = true});
  return sweep_of(engine, family,
                  {axis::linear("lambda", 40, 160, size), axis::linear("nu", 0.9, 1.1, size)});
}

/// Weibull lifetimes, of which about a third outlast the test.
struct lifetimes {
  explicit lifetimes(std::int64_t sets)
      : lower(drawn<double>(sets * sample_size, std::weibull_distribution(1.5))), upper(lower) {
    for (double& time : lower) time = std::min(time, 1.0);
    for (double& time : upper) time = time < 1 ? time : HUGE_VAL;
    for (std::int64_t first = 0; first < std::ssize(lower); first += sample_size) {
      batch.emplace_back(censored{std::span(lower).subspan(first, sample_size),
                                  std::span(upper).subspan(first, sample_size)});
    }
  }

  std::vector<double> lower, upper;
  std::vector<data_set> batch;
};

/// Verifies evenly spread fits. `check` is given the number of each.
template <class Check>
verification verify_some(const std::vector<fit_result>& fits, Check check) {
  const std::int64_t size = std::ssize(fits);
  verification worst{.total = size};
  for (std::int64_t set = size - 1; set >= 0; set -= size / verified_fits + 1) {
    verification part = check(set);
    part.total = 0;
    worst = combined(worst, part);
  }
  return worst;
}

/// `Data` holds a `batch`.
template <class Data>
bench_instance fits_of(context& engine, std::string_view family, std::shared_ptr<Data> data) {
  const auto fits = std::make_shared<std::vector<fit_result>>();
  const auto check = [=](std::int64_t at) { return verify_fit(data->batch[at], {}, (*fits)[at]); };
  return {[=, &engine] { *fits = fit(engine, data->batch, family); },
          [=] { return verify_some(*fits, check); }};
}

bench_instance prepare_fit(context& engine, std::int64_t size, bool) {
  return fits_of(engine, "negative_binomial", std::make_shared<count_data>(size, fit_outcomes));
}

bench_instance prepare_censored(context& engine, std::int64_t size, bool) {
  return fits_of(engine, "weibull", std::make_shared<lifetimes>(size));
}

bench_instance prepare_bootstrap(context& engine, std::int64_t size, bool) {
  const auto maxima = drawn<double>(sample_size, std::extreme_value_distribution());
  const fit_result fitted = fit(engine, observations{maxima}, "gev");
  const auto fits = std::make_shared<std::vector<fit_result>>();
  const auto check = [=](std::int64_t at) {
    const drawn_data again = bootstrap_data(observations{maxima}, {}, fitted, {1}, at);
    return verify_fit(observations{{again.sets.values.data, maxima.size()}}, {}, (*fits)[at]);
  };
  return {[=, &engine] { *fits = bootstrap(engine, observations{maxima}, {}, fitted, {size}); },
          [=] { return verify_some(*fits, check); }};
}

double terms_of(double size) { return size * outcomes; }

double fits_in(double size) { return size; }

double least_sweep_seconds(double size, const hardware_limits& limits) {
  return terms_of(size) * operations_per_js_term / limits.float64_per_second;
}

constexpr bench_job jobs[] = {
    {"sweep", "negative binomial, js, 256 outcomes", "candidates", "terms", 64, 1 << 24, false,
     terms_of, prepare_sweep, least_sweep_seconds},
    {"formula", "lambda^x / x!^nu, js, 256 outcomes", "candidates", "terms", 64, 1 << 24, false,
     terms_of, prepare_formula},
    {"fit", "negative binomial, kl, 24 outcomes", "data sets", "fits", 8, 1 << 18, false, fits_in,
     prepare_fit},
    {"censored", "Weibull, 100 lifetimes", "data sets", "fits", 8, 1 << 18, false, fits_in,
     prepare_censored},
    {"bootstrap", "GEV, 100 observations", "draws", "fits", 8, 1 << 18, false, fits_in,
     prepare_bootstrap},
};

}  // namespace

std::span<const bench_job> model_jobs() { return jobs; }

}  // namespace kullback::cli
