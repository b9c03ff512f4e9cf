#include <future>

#include "tests/models/samples.hpp"
#include "tests/pairs/resident.hpp"

// Runs on two simulated GPUs of 16 MiB. The simulator reports at exit what was not freed.

namespace kullback::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;
using answer = std::vector<double>;
using operation = std::function<answer(context&)>;

const population narrow{8};
const auto few = narrow.draw<double>(4, 1), some = narrow.draw<double>(16, 2);
const auto many = population{512}.draw<double>(100, 3);  // 400 KiB

answer entropies(context& engine, const matrix<double>& p) {
  answer out(p.rows);
  entropy(engine, p.in(), {out.data(), p.rows});
  return out;
}

answer divergences(context& engine, const matrix<double>& p) {
  answer out(p.rows - 1);
  divergence(engine, p.in().slice(0, p.rows - 1), p.in().slice(1, p.rows - 1),
             {out.data(), p.rows - 1});
  return out;
}

answer indexed(context& engine, matrix_view<const double> queries, const matrix<double>& database) {
  found<double> result(queries.rows, 2);
  nearest_index<double>(engine, database.in()).search(queries, result.view());
  return result.values.values;
}

/// Makes an operation run in tiles.
operation limited(std::int64_t bytes, const operation& run) {
  return [=](context& engine) {
    engine.options().memory_limit = bytes;
    return run(engine);
  };
}

const std::map<std::string, operation> operations{
    {"divergence", [](context& on) { return divergences(on, few); }},
    {"entropy", [](context& on) { return entropies(on, few); }},
    {"pairwise", limited(2000, [](context& on) { return all_pairs(on, few, some).values; })},
    {"nearest", limited(2500, [](context& on) { return search(on, few, &some, 2).values.values; })},
    {"index", [](context& on) { return indexed(on, few.in(), some); }},
    {"sweep",
     [](context& on) {
       return answer{sweep(on, calls(), "poisson", {{"lambda", {9, 10, 11}}}).divergence};
     }},
    {"fit", [](context& on) {
       return answer{fit(on, sample{{1, 2}, {3, 1}}, "geometric").divergence};
     }}};

int current_device() {
  int ordinal = -1;
  succeed(cudaGetDevice(&ordinal));
  return ordinal;
}

std::int64_t free_bytes() {
  std::size_t free = 0, total = 0;
  succeed(cudaMemGetInfo(&free, &total));
  return static_cast<std::int64_t>(free);
}

class EveryOperation : public BackendTest {
 protected:
  void SetUp() override {
    if (std::getenv("GPUSIM") == nullptr) GTEST_SKIP() << "needs a simulator's faults and cards";
  }

  /// Each input is larger than `room`.
  void expect_to_stream_within(std::int64_t room) {
    const std::int64_t before = free_bytes();
    const auto expect_right = [&](const operation& run) {
      EXPECT_THAT(run(engine), ::testing::Pointwise(::testing::DoubleNear(1e-10), run(reference)));
      EXPECT_LE(before - free_bytes(), room);
    };
    const auto two = population{512}.draw<double>(2, 4);
    expect_right([&](context& on) { return divergences(on, many); });
    expect_right([&](context& on) { return all_pairs(on, two, many).values; });
    expect_right([&](context& on) { return entropies(on, many); });
    expect_right([&](context& on) { return search(on, two, &many, 3).values.values; });
    expect_right([&](context& on) { return indexed(on, two.in(), many); });
  }
};

TEST_F(EveryOperation, StreamsThroughWhatAnotherUserLeavesFree) {
  const resident other(matrix<char>{free_bytes() - 300'000, 1});
  expect_to_stream_within(300'000);
}

TEST_F(EveryOperation, StaysWithinTheUsersLimit) {
  engine.options().memory_limit = 150'000;
  expect_to_stream_within(150'000);
  const auto sweeping = [&](const axis& lambda) {
    return sweep(engine, calls(), "poisson", {lambda}).divergence;
  };
  // A range runs in tiles, but a list has to be on the card whole.
  const axis listed("lambda", std::vector<double>(100'000, 10));
  EXPECT_THAT([&] { sweeping(listed); },
              ThrowsMessage<device_error>(HasSubstr("memory limit of 150000: pass fewer")));
  EXPECT_NEAR(sweeping(axis::parse("lambda=4:16:0.0001")), 0.104787487790027, 1e-10);
}

TEST_F(EveryOperation, TakesOverTheScratchMemoryOfEarlierCalls) {
  engine.options().memory_limit = 400'000;
  std::vector<double> counted(5000);
  for (std::size_t at = 0; at < counted.size(); ++at) counted[at] = static_cast<double>(at % 7);
  const operation fitting = [&](context& on) {
    return answer{fit(on, observations{counted}, "negative_binomial").divergence};
  };
  const operation comparing = [](context& on) { return divergences(on, many); };
  for (const operation& run : {comparing, fitting, comparing})
    EXPECT_THAT(run(engine), ::testing::Pointwise(::testing::DoubleNear(1e-9), run(reference)));
}

TEST_F(EveryOperation, TilesViewsInDeviceMemory) {
  engine.options().memory_limit = 2500;
  auto p = some;
  resident rows(p), square(matrix<double>{16, 16}), values(matrix<double>{16, 2});
  resident indices(matrix<std::int64_t>{16, 2});
  pairwise(engine, rows.view(), rows.view(), square.view(), {"js"});
  EXPECT_TRUE(square.fetch() == all_pairs(engine, p, p, {"js"}));
  found<double> expected(16, 2);
  nearest(engine, p.in(), {}, {turned(expected.values.view()), expected.indices.view()});
  nearest(engine, rows.view(), {}, {turned(values.view()), indices.view()});
  EXPECT_TRUE(values.fetch() == expected.values && indices.fetch() == expected.indices);
  p(15, 1) = -1;
  const resident bad(p);
  EXPECT_THAT([&] { pairwise(engine, rows.view(), bad.view(), square.view()); },
              IsRefusedWith("q has a negative value, -1, at row 15, bin 1"));
}

TEST_F(EveryOperation, RefusesArraysOnTwoDevices) {
  const resident first(few), out(matrix<double>{4, 4});
  succeed(cudaSetDevice(1));
  const resident second(few);
  succeed(cudaSetDevice(0));
  matrix_view<double> other = second.view();
  EXPECT_THAT([&] { pairwise(engine, first.view(), other, out.view()); },
              IsRefusedWith("q is said to be on cuda:0"));
  other.device = 1;
  found<double> result(4, 1);
  const auto refused = IsRefusedWith("cuda:0", "cuda:1");
  EXPECT_THAT([&] { pairwise(engine, first.view(), other, out.view()); }, refused);
  EXPECT_THAT([&] { divergence(engine, first.view(), other, out.view().row(0)); }, refused);
  EXPECT_THAT([&] { entropy(engine, other, out.view().row(0)); }, refused);
  EXPECT_THAT([&] { nearest(engine, first.view(), other, result.view()); }, refused);
  EXPECT_THAT([&] { nearest_index<double>(engine, first.view()).search(other, result.view()); },
              refused);
}

TEST_F(EveryOperation, SurvivesEachFaultOnTheSecondDeviceAndLeavesTheFirstCurrent) {
  setenv("GPUSIM_ON_ERROR", "return", 1);
  const std::int64_t untouched = free_bytes();
  for (const auto& [name, run] : operations) {
    context sound("cuda:1");
    const answer expected = run(sound);
    EXPECT_EQ(free_bytes(), untouched) << name;
    for (const char* knob : {"GPUSIM_FAIL_ALLOC", "GPUSIM_FAIL_LAUNCH"}) {
      int nth = 0;
      for (bool failed = true; failed;) {
        context fresh("cuda:1");
        setenv(knob, std::to_string(++nth).c_str(), 1);
        try {
          EXPECT_EQ(run(fresh), expected) << name;
          failed = false;
        } catch (const device_error& error) {
          EXPECT_THAT(error.what(), HasSubstr("failed while")) << name;
        }
        unsetenv(knob);
        EXPECT_EQ(current_device(), 0) << name;
        EXPECT_EQ(run(fresh), expected) << name << " " << knob << " " << nth;
      }
      EXPECT_GT(nth, 1) << name << " " << knob;
    }
  }
  unsetenv("GPUSIM_ON_ERROR");
}

TEST_F(EveryOperation, RunsInSeveralThreadsOnBothDevices) {
  const auto run_all = [](int thread) {
    std::vector<answer> answers;
    succeed(cudaSetDevice(thread / 2));
    for (const auto& [name, run] : operations) {
      context own("cuda:" + std::to_string(thread % 2));
      answers.push_back(run(own));
      EXPECT_EQ(current_device(), thread / 2) << name;
    }
    return answers;
  };
  std::vector<std::future<std::vector<answer>>> others;
  for (const int thread : {1, 2, 3})
    others.push_back(std::async(std::launch::async, run_all, thread));
  const auto own = run_all(0);
  for (auto& other : others) EXPECT_EQ(other.get(), own);
}

TEST_F(EveryOperation, CanBeCancelledOnTheSecondDeviceAndRunAgain) {
  const std::map<std::string, operation> long_ones{
      {"divergence", limited(150'000, [](context& on) { return divergences(on, many); })},
      {"entropy", limited(150'000, [](context& on) { return entropies(on, many); })},
      {"pairwise", operations.at("pairwise")},
      {"nearest", operations.at("nearest")},
      {"index", limited(2500, operations.at("index"))},
      {"fit", [](context& on) {
         return answer{fit(on, calls(), "cauchy", {{.measure = "js", .bins = 4}}).divergence};
       }}};
  for (const auto& [name, run] : long_ones) {
    context second("cuda:1", {.progress = [](double) { return false; }});
    EXPECT_THROW(run(second), cancelled) << name;
    EXPECT_EQ(current_device(), 0) << name;
    second.options().progress = {};
    context fresh("cuda");
    EXPECT_EQ(run(second), run(fresh)) << name;
  }
}

}  // namespace
}  // namespace kullback::testing
