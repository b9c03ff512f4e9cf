#include "tests/models/samples.hpp"

// The simulator fails each allocation and launch in turn, and reports at exit what was not freed.

namespace kullback::testing {
namespace {

/// Returns how many faults there were to inject.
template <class Job>
int fail_each_in_turn(const char* knob, Job job) {
  context sound("cuda");
  const double expected = job(sound);
  for (int nth = 1;; ++nth) {
    context engine("cuda");
    setenv(knob, std::to_string(nth).c_str(), 1);
    bool failed = false;
    try {
      EXPECT_EQ(job(engine), expected);
    } catch (const device_error& error) {
      failed = true;
      EXPECT_THAT(error.what(), ::testing::HasSubstr("CUDA failed while"));
    }
    unsetenv(knob);
    EXPECT_EQ(job(engine), expected) << knob << " " << nth;
    if (!failed) return nth - 1;
  }
}

TEST(ModelFaults, EndInAnErrorAndLeaveTheContextUsable) {
  if (std::getenv("GPUSIM") == nullptr)
    GTEST_SKIP() << "faults can be injected only in the simulator";
  setenv("GPUSIM_ON_ERROR", "return", 1);
  const sample data = calls();
  const auto sweeping = [&](context& engine) {
    return sweep(engine, data, "poisson", {{"lambda", {9, 10, 11}}}).divergence;
  };
  const auto fitting = [&](context& engine) {
    return fit(engine, sample{{1, 2}, {3, 1}}, "geometric").divergence;
  };
  for (const char* knob : {"GPUSIM_FAIL_ALLOC", "GPUSIM_FAIL_LAUNCH"}) {
    EXPECT_GT(fail_each_in_turn(knob, sweeping), 3);
    EXPECT_GT(fail_each_in_turn(knob, fitting), 3);
  }
  unsetenv("GPUSIM_ON_ERROR");
}

}  // namespace
}  // namespace kullback::testing
