#include "tests/pairs/resident.hpp"

namespace kullback::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::ThrowsMessage;

TEST(RuinedContext, IsToldFromAFaultThatPasses) {
  if (std::getenv("GPUSIM") == nullptr) GTEST_SKIP() << "needs a simulator's faults";
  setenv("GPUSIM_ON_ERROR", "return", 1);
  context card("cuda");
  const resident rows(population{8}.draw<double>(2, 1));
  matrix_view<const double> view = rows.view();
  double out[2];
  const auto run = [&] { entropy(card, view, {out, 2}); };
  const auto lasting = HasSubstr("cannot use the GPU again");

  for (const char* knob : {"GPUSIM_FAIL_ALLOC", "GPUSIM_FAIL_LAUNCH"}) {
    setenv(knob, "1", 1);
    EXPECT_THAT(run, ThrowsMessage<device_error>(Not(lasting))) << knob;
    unsetenv(knob);
  }
  run();

  view.row_stride = 1 << 20;  // Its second row lies beyond the memory.
  EXPECT_THAT(run, ThrowsMessage<device_error>(lasting));
  view = rows.view();
  EXPECT_THAT(run, ThrowsMessage<device_error>(lasting));
}

}  // namespace
}  // namespace kullback::testing
