#include <sys/wait.h>
#include <unistd.h>

#include "tests/pairs/resident.hpp"

// Runs on two simulated GPUs that are rated like an H100, beside one CPU thread.

namespace kullback::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;
using ::testing::Value;
using answer = std::vector<double>;

// The least work that repays a call to a card that has started.
const population wide{64};
const auto queries = wide.draw<double>(256, 1), database = wide.draw<double>(2500, 2);

answer matrix_of(context& engine) { return all_pairs(engine, queries, queries).values; }
answer nearest_of(context& engine) { return search(engine, queries, &database, 1).values.values; }

answer search_in(nearest_index<double>& index) {
  found<double> result(2, 1);
  index.search(queries.in().slice(0, 2), result.view());
  return result.values.values;
}

/// Sets a variable of the environment for a scope.
struct setting {
  setting(const char* variable, const char* value) : name(variable) { setenv(name, value, 1); }
  ~setting() { unsetenv(name); }
  const char* name;
};

/// Whether the check holds in a forked child.
bool holds_after_a_fork(const std::function<bool()>& check) {
  const pid_t child = fork();
  if (child == 0) _exit(check() ? 0 : 1);
  int status = -1;
  waitpid(child, &status, 0);
  return status == 0;
}

class Auto : public ::testing::Test {
 protected:
  void SetUp() override {
    if (std::getenv("GPUSIM") == nullptr) GTEST_SKIP() << "needs a simulator's faults and cards";
  }

  /// An `auto` context that has paid for starting a card.
  static context started_on(int ordinal) {
    context engine("auto", {.threads = 1}), card("cuda:" + std::to_string(ordinal));
    double row[] = {1, 2}, out = 0;
    const device_memory memory(card, std::as_bytes(std::span(row)));
    entropy(engine, {static_cast<const double*>(memory.data()), 1, 2, 2, 1, ordinal}, {&out, 1});
    return engine;
  }

  context cpu{"cpu"};
};

TEST_F(Auto, TakesACardOnlyWhereItWins) {
  context fresh("auto", {.threads = 1}), engine = started_on(0);
  matrix_of(fresh);
  EXPECT_EQ(fresh.last_device(), "cpu");
  matrix_of(engine);
  EXPECT_EQ(engine.last_device(), "cuda:0");
  engine.options().threads = 4;
  matrix_of(engine);
  EXPECT_EQ(engine.last_device(), "cpu");
}

TEST_F(Auto, JudgesACardByItsRateInTheCallsPrecision) {
  const setting slow("KULLBACK_CUDA_TUNING", "float64_slowdown=512");
  context engine = started_on(0);
  matrix_of(engine);
  EXPECT_EQ(engine.last_device(), "cpu");
  const auto singles = wide.draw<float>(360, 1);
  all_pairs(engine, singles, singles);
  EXPECT_EQ(engine.last_device(), "cuda:0");
}

TEST_F(Auto, StaysOnTheCardThatIsInUse) {
  context engine = started_on(1);
  matrix_of(engine);
  EXPECT_EQ(engine.last_device(), "cuda:1");
}

TEST_F(Auto, FallsBackOnTheCpuWhenTheCardFails) {
  for (const char* knob : {"GPUSIM_FAIL_ALLOC", "GPUSIM_FAIL_LAUNCH"}) {
    int nth = 0;
    for (const auto run : {matrix_of, nearest_of}) {
      context engine = started_on(0);
      const setting fault(knob, std::to_string(++nth).c_str());
      EXPECT_EQ(run(engine), run(cpu)) << knob;
      EXPECT_EQ(engine.last_device(), "cpu") << knob;
    }
  }
  context engine = started_on(0);
  nearest_of(engine);
  EXPECT_EQ(engine.last_device(), "cuda:0");
}

TEST_F(Auto, DoesNotFallBackForArgumentsOnTheCard) {
  context engine = started_on(0);
  const resident rows(queries);
  answer out(queries.rows);
  const setting fault("GPUSIM_FAIL_LAUNCH", "1");
  EXPECT_THROW(entropy(engine, rows.view(), {out.data(), queries.rows}), device_error);
}

TEST_F(Auto, AnIndexOfHostRowsFallsBackWhenItIsBuiltOrSearched) {
  const auto rows = database.in().slice(0, 200);
  nearest_index<double> on_cpu(cpu, rows);
  const answer expected = search_in(on_cpu);
  const auto right = ::testing::Pointwise(::testing::DoubleNear(1e-12), expected);
  context engine = started_on(0);
  nearest_index<double> on_card(engine, rows);
  EXPECT_EQ(engine.last_device(), "cuda:0");
  {
    const setting fault("GPUSIM_FAIL_ALLOC", "1");
    nearest_index<double> fallen(engine, rows);
    EXPECT_EQ(engine.last_device(), "cpu");
    EXPECT_EQ(search_in(fallen), expected);
  }
  {
    const setting fault("GPUSIM_FAIL_LAUNCH", "1");
    EXPECT_THAT(search_in(on_card), right);
    EXPECT_EQ(engine.last_device(), "cpu");
  }
  EXPECT_THAT(search_in(on_card), right);
  EXPECT_EQ(engine.last_device(), "cuda:0");
  EXPECT_TRUE(holds_after_a_fork(
      [&] { return Value(search_in(on_card), right) && engine.last_device() == "cpu"; }));
}

TEST_F(Auto, KeepsToTheCpuInAForkedChildWhereCudaIsRefused) {
  context engine = started_on(0), card("cuda");
  const answer expected = matrix_of(cpu);
  EXPECT_TRUE(holds_after_a_fork(
      [&] { return matrix_of(engine) == expected && engine.last_device() == "cpu"; }));
  const auto refused = ThrowsMessage<device_unavailable>(HasSubstr("forked after CUDA had"));
  EXPECT_TRUE(holds_after_a_fork([&] {
    return Value([] { context("cuda:1"); }, refused) && Value([&] { matrix_of(card); }, refused);
  }));
}

}  // namespace
}  // namespace kullback::testing
