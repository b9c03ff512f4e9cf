#include <cuda.h>
#include <dlfcn.h>

#include "tests/models/samples.hpp"
#include "tests/pairs/resident.hpp"

namespace kullback::testing {
namespace {

TEST(OneCard, AProcessThatUsesTheSecondStartsNoContextOnTheFirst) {
  int cards = 0;
  if (cudaGetDeviceCount(&cards) != cudaSuccess || cards < 2) GTEST_SKIP() << "needs two GPUs";
  void* driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  if (driver == nullptr) GTEST_SKIP() << "needs the driver's API";
  const auto state_of = reinterpret_cast<decltype(&cuDevicePrimaryCtxGetState)>(
      dlsym(driver, "cuDevicePrimaryCtxGetState"));
  const auto has_context = [&](int ordinal) {
    unsigned flags = 0;
    int active = 0;
    EXPECT_EQ(state_of(ordinal, &flags, &active), CUDA_SUCCESS);
    return active != 0;
  };

  const auto rows = population{8}.draw<double>(80, 1);
  devices();
  {
    context second("cuda:1", {.progress = [](double) { return true; }});
    const device_memory copy(second, std::as_bytes(std::span(rows.values)));
    std::vector<double> out(rows.rows);
    entropy(second, rows.in(), {out.data(), rows.rows});
    all_pairs(second, rows, rows);
    found<double> result(rows.rows, 2);
    nearest_index<double>(second, rows.in()).search(rows.in(), result.view());
    sweep(second, calls(), "poisson", {{"lambda", {9, 10, 11}}});
    fit(second, calls(), "negative_binomial");
    second.options().memory_limit = 1;  // Frees the scratch memory, and fails.
    EXPECT_THROW(all_pairs(second, rows, rows), device_error);
  }
  EXPECT_TRUE(has_context(1));
  EXPECT_FALSE(has_context(0));
  int current = -1;
  succeed(cudaGetDevice(&current));
  EXPECT_EQ(current, 0);
}

}  // namespace
}  // namespace kullback::testing
