#include <random>
#include <vector>

#include "bench/timing.hpp"

// Sweeps and fits. An item is one candidate on one cell for a sweep, and one data set for a fit.

namespace kullback::bench {
namespace {

using numbers = std::vector<double>;

template <class Distribution>
numbers draw(std::int64_t count, Distribution distribution) {
  std::mt19937_64 random(std::random_device{}());
  numbers values(count);
  for (double& value : values) value = static_cast<double>(distribution(random));
  return values;
}

numbers outcomes(std::int64_t count) {
  numbers values(count);
  for (std::int64_t k = 0; k < count; ++k) values[k] = static_cast<double>(k);
  return values;
}

struct sweep_case {
  std::string name, family;
  std::int64_t cells;
  std::vector<std::string> axes;
  bool paired = false;
};

void run_sweep(benchmark::State& state, context& engine, const sweep_case& job,
               const std::string& measure) {
  const bool continuous = job.family == "weibull" || job.family == "normal_mixture";
  const numbers values =
      continuous ? draw(job.cells, std::weibull_distribution(1.5, 3.)) : outcomes(job.cells);
  const numbers weights = draw(job.cells, std::uniform_int_distribution(1, 99));
  const data_set data = continuous ? data_set(observations{values}) : counts{values, weights};
  grid axes;
  for (const std::string& text : job.axes) axes.push_back(axis::parse(text));
  time_calls(state, engine, [&] {
    sweep(engine, data, job.family, axes, {{measure}, job.paired});
  });
  state.SetItemsProcessed(state.iterations() * count_candidates(axes, job.paired) * job.cells);
}

void run_fit(benchmark::State& state, context& engine, const family_info& family,
             std::int64_t size) {
  numbers values = family.discrete ? draw(size, std::negative_binomial_distribution(4, 0.3))
                                   : draw(size, std::gamma_distribution(3., 2.));
  fit_options options;
  if (family.parameters[0].given) options.fixed["n"] = 200;
  if (family.name == "logseries") {
    for (double& value : values) ++value;
  }
  time_calls(state, engine, [&] { fit(engine, observations{values}, family.name, options); });
}

void run_batch(benchmark::State& state, context& engine) {
  constexpr std::int64_t sets = 100'000, bins = 64, each = 200;
  const numbers values = outcomes(bins),
                draws = draw(sets * each, std::negative_binomial_distribution(3, 0.4));
  numbers weights(sets * bins);
  for (std::int64_t i = 0; i < sets * each; ++i)
    ++weights[i / each * bins + std::min(static_cast<std::int64_t>(draws[i]), bins - 1)];
  std::vector<data_set> batch;
  for (std::int64_t set = 0; set < sets; ++set)
    batch.emplace_back(counts{values, {&weights[set * bins], bins}});
  time_calls(state, engine, [&] { fit(engine, batch, "negative_binomial"); });
  state.SetItemsProcessed(state.iterations() * sets);
}

void run_rank(benchmark::State& state, context& engine) {
  const numbers values = draw(100'000, std::gamma_distribution(3., 2.));
  time_calls(state, engine, [&] { rank(engine, observations{values}); });
}

bool add_cases() {
  const sweep_case small{"poisson/121x16", "poisson", 16, {"lambda=4:16:0.1"}};
  const sweep_case large[] = {
      {"poisson/100000x256", "poisson", 256, {"lambda=50:200/100000"}},
      {"poisson/4x1000000", "poisson", 1'000'000, {"lambda=4e5:6e5/4"}},
      {"negative_binomial/316x316x256",
       "negative_binomial",
       256,
       {"r=0.5:20/316", "p=0.005:0.2/316"}},
      {"negative_binomial/paired/100000x256",
       "negative_binomial",
       256,
       {"r=0.5:20/100000", "p=0.005:0.2/100000"},
       true},
      {"weibull/100x100x10000", "weibull", 10'000, {"shape=0.5:3/100", "scale=1:6/100"}},
      {"weibull/paired/10000x10000",
       "weibull",
       10'000,
       {"shape=0.5:3/10000", "scale=1:6/10000"},
       true},
      {"normal_mixture/100000x1024",
       "normal_mixture",
       1024,
       {"weight=0.1:0.9/10", "mu1=0:3/10", "sigma1=0.5:2/10", "mu2=2:6/10", "sigma2=0.5:2/10"}}};
  const auto add_sweep = [](const sweep_case& job, const std::string& device) {
    for (const std::string measure : {"kl", "reverse_kl", "js"}) {
      add_case("sweep/" + job.name + "/" + measure, device,
               [=](benchmark::State& state, context& engine) {
                 run_sweep(state, engine, job, measure);
               });
    }
  };
  add_sweep(small, "reference");
  for (const std::string device : {"cpu", "cuda"}) {
    add_sweep(small, device);
    for (const sweep_case& job : large) add_sweep(job, device);
    for (const family_info& family : families()) {
      for (const std::int64_t size : {1000, 1'000'000}) {
        add_case("fit/" + std::string(family.name) + "/" + std::to_string(size), device,
                 [&family, size](benchmark::State& state, context& engine) {
                   run_fit(state, engine, family, size);
                 });
      }
    }
    add_case("fit/negative_binomial/batch/100000", device, run_batch);
    add_case("rank/continuous/100000", device, run_rank);
  }
  return true;
}

[[maybe_unused]] const bool added = add_cases();

}  // namespace
}  // namespace kullback::bench
