#include <dlfcn.h>

#include "tests/models/tables.hpp"

// What only sweeps and fits on a GPU do. Counts are checked where a simulator keeps them.

namespace kullback::testing {
namespace {

/// How much the simulator's counter grows during a call.
template <class Call>
double counted(const char* name, Call call) {
  const auto counter =
      reinterpret_cast<double (*)(const char*)>(dlsym(RTLD_DEFAULT, "gpusimCounter"));
  const double before = counter != nullptr ? counter(name) : 0;
  call();
  return counter != nullptr ? counter(name) - before : 0;
}

context tuned(const char* setting) {
  setenv("KULLBACK_CUDA_TUNING", setting, 1);
  context engine("cuda");
  unsetenv("KULLBACK_CUDA_TUNING");
  return engine;
}

class OnCard : public BackendTest {
 protected:
  context cpu{"cpu"};
};

TEST_F(OnCard, ABatchTakesFewLaunchesAndLeavesItsResultsThere) {
  constexpr std::int64_t sets = 300;
  const count_samples samples(sets);
  placed_rows values(engine, samples.values, 1), tallies(engine, samples.tallies, sets);
  placed_rows table(engine, fit_fields("negative_binomial").size(), sets);
  const auto resident = [&] {
    fit_into(engine, data_arrays{data_kind::counts, values.view(), tallies.view()},
             "negative_binomial", table.view());
  };
  EXPECT_LE(counted("launches", resident), 12);
  EXPECT_LE(counted("bytes_to_host", resident), 512);
  EXPECT_EQ(counted("bytes_to_device", resident), 0);
  const std::vector<fit_result> fits = read_fits(table.fetch(), "negative_binomial");
  for (std::int64_t set = 0; set < sets; set += 7)
    expect_same_fit(fits[set], fit(cpu, samples[set], "negative_binomial"));
  const matrix_view<double> on_host = table.fetch();
  const auto fetching = [&] {
    fit_into(engine, data_arrays{data_kind::counts, values.view(), tallies.view()},
             "negative_binomial", on_host);
  };
  EXPECT_LE(counted("bytes_to_host", fetching), 300 * sets);
}

TEST_F(OnCard, GroupsAndThreadsOfTheirOwnGiveTheSameFits) {
  constexpr std::int64_t sets = 40;
  const count_samples samples(sets);
  std::vector<data_set> batch;
  for (std::int64_t set = 0; set < sets; ++set) batch.push_back(samples[set]);
  for (const char* setting : {"fit_group_bytes=65536", "model_threads_per_multiprocessor=128"}) {
    context own = tuned(setting);
    for (const char* family : {"negative_binomial", "logistic"}) {
      const auto found = fit(own, batch, family), expected = fit(cpu, batch, family);
      for (std::int64_t set = 0; set < sets; ++set) expect_same_fit(found[set], expected[set]);
    }
  }
}

TEST_F(OnCard, LongSamplesAreSortedAndSearchedByManyBlocks) {
  std::mt19937_64 random(5);
  numbers longer(34'000), shorter(900);
  for (numbers* values : {&longer, &shorter}) {
    for (double& x : *values) x = std::round(std::weibull_distribution(1.7, 3e3)(random)) + 1;
  }
  numbers spoilt = shorter;
  spoilt[77] = -inf;
  const std::vector<data_set> batch{observations{shorter}, observations{longer},
                                    observations{spoilt}};
  context wide = tuned("model_threads_per_multiprocessor=8192,model_least_cells_per_thread=4");
  const auto found = fit(wide, batch, "weibull"), expected = fit(cpu, batch, "weibull");
  for (std::size_t set = 0; set < batch.size(); ++set) expect_same_fit(found[set], expected[set]);
  EXPECT_EQ(found[2].message, "observation 77 is -inf, not a finite number");
}

TEST_F(OnCard, RefusesMemoryThatIsNotWhereItIsSaidToBe) {
  numbers values{1, 2, 4}, room(64);
  const matrix_view<double> table{room.data(), std::ssize(fit_fields("poisson")), 1};
  EXPECT_THAT(
      [&] {
        fit_into(engine, data_arrays{.values = {values.data(), 1, 3, 3, 1, 0}}, "poisson", table);
      },
      IsRefusedWith("the data is said to be on cuda:0"));
  EXPECT_THAT(
      [&] {
        sweep(engine, observations{values}, "poisson", {axis::borrowed("lambda", values, 0)});
      },
      IsRefusedWith("the grid of lambda is said to be on cuda:0"));
  placed_rows placed(engine, values, 1);
  EXPECT_THAT([&] { fit_into(cpu, data_arrays{.values = placed.view()}, "poisson", table); },
              IsRefusedWith("the arguments are on cuda:0"));
}

TEST_F(OnCard, TheSecondCardTakesItsOwnData) {
  if (devices().size() < 4) GTEST_SKIP() << "needs two GPUs";
  context second("cuda:1"), automatic;
  const count_samples samples(2);
  placed_rows raw(second, samples.observed, 2), table(second, fit_fields("geometric").size(), 2);
  fit_into(automatic, data_arrays{.values = raw.view()}, "geometric", table.view());
  EXPECT_EQ(automatic.last_device(), "cuda:1");
  expect_same_fit(read_fits(table.fetch(), "geometric")[1], fit(cpu, samples[1], "geometric"));
  placed_rows elsewhere(engine, fit_fields("geometric").size(), 2);
  EXPECT_THAT(
      [&] {
        fit_into(automatic, data_arrays{.values = raw.view()}, "geometric", elsewhere.view());
      },
      IsRefusedWith("cuda:0", "cuda:1"));
}

class Screening : public EveryFamily {};

TEST_P(Screening, FindsTheBestThatFloat64Does) {
  constexpr const char* few_threads =
      "model_threads_per_multiprocessor=128,model_least_cells_per_thread=64";
  context exact = tuned(few_threads),
          slow = tuned((std::string(few_threads) + ",float64_slowdown=64").c_str());
  const example& model = GetParam();
  std::mt19937_64 random(11);
  sample data;
  for (int i = 0; i < 48; ++i) {
    data.values.push_back(model.discrete() ? i + 1 : model.quantile((i + 0.5) / 48));
    data.weights.push_back(
        1 +
        (model.discrete() ? std::round(1e4 * pdf(model.as_model(), {&data.values[i], 1})[0]) : 0));
  }
  grid candidates;
  for (const auto& [name, value] : model.parameters) {
    numbers values(600, name == "n" ? 60 : value);
    for (double& each : values)
      each = name == "n"
                 ? each
                 : model.scaled(name, each, std::uniform_real_distribution(0.5, 1.1)(random));
    values[599] = values[300];  // A tie.
    candidates.emplace_back(std::string(name), values);
  }
  const std::vector<data_set> batch{data, observations{},
                                    bins{data.values, std::span(data.weights).first(47)}};
  for (const char* measure : {"kl", "js", "reverse_kl", "hellinger"}) {
    for (const std::span<const data_set> some :
         {std::span(batch).first(1), std::span(batch).last(2)}) {
      const sweep_options options{{.measure = measure, .bins = 200}, true};
      const sweep_result expected = sweep(exact, some, model.family, candidates, options).back();
      const sweep_result found = sweep(slow, some, model.family, candidates, options).back();
      EXPECT_EQ(found.best_index, expected.best_index) << measure;
      EXPECT_THAT(found.divergence, ::testing::NanSensitiveDoubleEq(expected.divergence))
          << measure;
    }
  }
}
INSTANTIATE_TEST_SUITE_P(All, Screening, ::testing::ValuesIn(examples()),
                         ::testing::PrintToStringParamName());

TEST_F(OnCard, OnlyASlowCardScreensAndOnlyForTheBest) {
  numbers values, weights, all(2 * 4096);
  for (int k = 0; k < 40; ++k) values.push_back(k), weights.push_back(1 + k % 7);
  const std::vector<data_set> batch(2, counts{values, weights});
  const auto launches = [&](const char* setting, std::span<double> kept) {
    context own = tuned(setting);
    return counted("launches", [&] {
      const auto results = sweep(own, batch, "poisson", {axis::linear("lambda", 1, 40, 4096)},
                                 {{"js"}, false, kept});
      EXPECT_EQ(results[1].best_index,
                sweep(cpu, batch[1], "poisson", {axis::linear("lambda", 1, 40, 4096)}, {{"js"}})
                    .best_index);
    });
  };
  const double usual = launches("float64_slowdown=2", {});
  EXPECT_EQ(launches("float64_slowdown=32", all), usual);
  if (usual > 0) {
    EXPECT_GT(launches("float64_slowdown=32", {}), usual);
  }
}

}  // namespace
}  // namespace kullback::testing
