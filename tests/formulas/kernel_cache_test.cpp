#include "tests/formulas/formulas.hpp"
#include "tests/io/scratch.hpp"

namespace kullback::testing {
namespace {

namespace fs = std::filesystem;

using KernelCache = ScratchTest;

TEST_F(KernelCache, ServesLaterContextsAndSurvivesDamage) {
  const fs::path folder = fs::current_path() / "kernels";
  setenv("KULLBACK_KERNEL_CACHE", folder.c_str(), 1);
  const numbers x{0.25, 0.5, 0.75};
  const std::string& family = define(
      {"exp(-secret_rate * x)", {{"secret_rate", positive}}, unit, false, "secret\"); asm("});
  const auto swept = [&](const char* device) {
    context engine(device);
    return sweep(engine, observations{x}, family, {{"secret_rate", {1, 2}}}).divergence;
  };
  const double first = swept("cuda");
  EXPECT_NEAR(first, swept("cpu"), 1e-12);
  ASSERT_EQ(std::distance(fs::directory_iterator(folder), {}), 1);
  const fs::path file = *fs::directory_iterator(folder);
  const std::string whole = contents(file);
  EXPECT_THAT(whole, ::testing::StartsWith("kullback " + std::string(version())));
  EXPECT_EQ(whole.find("secret"), std::string::npos);

  const auto written = fs::last_write_time(file);
  EXPECT_EQ(swept("cuda"), first);
  EXPECT_EQ(fs::last_write_time(file), written);

  save(file, whole.substr(0, whole.size() - 100));
  EXPECT_EQ(swept("cuda"), first);
  EXPECT_EQ(contents(file).size(), whole.size());

  setenv("KULLBACK_KERNEL_CACHE", (file / "not a folder").c_str(), 1);
  EXPECT_EQ(swept("cuda"), first);
}

}  // namespace
}  // namespace kullback::testing
