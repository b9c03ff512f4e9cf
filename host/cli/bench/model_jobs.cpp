#include <numeric>

#include "host/cli/bench/bench_data.hpp"
#include "host/cli/bench/bench_jobs.hpp"

namespace kullback::cli {
namespace {

constexpr std::int64_t outcomes = 256, fit_outcomes = 24, verified_fits = 100;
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

/// `Data` holds a `batch`.
template <class Data>
bench_instance fits_of(context& engine, std::string_view family, std::shared_ptr<Data> data) {
  const auto fits = std::make_shared<std::vector<fit_result>>();
  return {[=, &engine] { *fits = fit(engine, data->batch, family); },
          [=] {
            const std::int64_t size = std::ssize(*fits);
            verification worst{.total = size};
            for (std::int64_t set = size - 1; set >= 0; set -= size / verified_fits + 1) {
              verification part = verify_fit(data->batch[set], {}, (*fits)[set]);
              part.total = 0;
              worst = combined(worst, part);
            }
            return worst;
          }};
}

bench_instance prepare_fit(context& engine, std::int64_t size, bool) {
  return fits_of(engine, "negative_binomial", std::make_shared<count_data>(size, fit_outcomes));
}

double terms_of(double size) { return size * outcomes; }

constexpr bench_job jobs[] = {{"sweep", "negative binomial, js, 256 outcomes", "candidates",
                               "terms", 64, 1 << 24, false, terms_of, prepare_sweep,
                               [](double size, const hardware_limits& limits) {
                                 return terms_of(size) * operations_per_js_term /
                                        limits.float64_per_second;
                               }},
                              {"formula", "lambda^x / x!^nu, js, 256 outcomes", "candidates",
                               "terms", 64, 1 << 24, false, terms_of, prepare_formula},
                              {"fit", "negative binomial, kl, 24 outcomes", "data sets", "fits", 8,
                               1 << 18, false, [](double size) { return size; }, prepare_fit}};

}  // namespace

std::span<const bench_job> model_jobs() { return jobs; }

}  // namespace kullback::cli
