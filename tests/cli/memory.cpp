#include <fmt/format.h>

#include <cmath>

#include "tests/cli/shell.hpp"
#include "tests/support/sanitized.hpp"

namespace kullback::testing {
namespace {

using ::testing::HasSubstr;

class Memory : public ShellTest {
 protected:
  /// Row i is (1 + i, 1, 1, ...).
  static void save_rows(const std::string& name, int rows, int bins) {
    std::ofstream file(name, std::ios::binary);
    file << npy_file<float>("<f4", fmt::format("({}, {})", rows, bins), {});
    std::vector<float> row(bins, 1);
    for (; rows > 0; --rows, ++row[0])
      file.write(reinterpret_cast<const char*>(row.data()), bins * sizeof(float));
  }

  /// The cap is on all private memory. Mapped files are outside it, as the system can drop them.
  static std::string under_16_mib(const std::string& arguments) {
    const std::string cap = sanitized ? "" : "ulimit -d 16384\n";
    return output_of(cap + "kullback " + arguments + " --device cpu --threads 1");
  }
};

TEST_F(Memory, FilesOfTenTimesTheCapAreReadAndWritten) {
  save_rows("large.npy", 41'000, 1024);
  save_rows("few.npy", 8, 1024);
  save_rows("one.npy", 1, 1024);
  under_16_mib("compare large.npy one.npy -o capped.npy");
  output_of("kullback compare large.npy one.npy -o free.npy --device cpu");
  EXPECT_TRUE(contents("capped.npy") == contents("free.npy"));
  EXPECT_THAT(under_16_mib("nearest few.npy large.npy -k 1 --format csv"),
              HasSubstr("\n7,1,7,0\n"));
  EXPECT_THAT(under_16_mib("pairwise few.npy large.npy"), HasSubstr("row 0 against row 40999"));
  std::filesystem::remove("large.npy");

  save_rows("narrow.npy", 6500, 2);
  under_16_mib("pairwise narrow.npy -o matrix.npy");
  std::ifstream matrix("matrix.npy", std::ios::binary);
  float last_against_first = 0;
  matrix.seekg(-6500 * 4, std::ios::end).read(reinterpret_cast<char*>(&last_against_first), 4);
  EXPECT_NEAR(last_against_first, std::log(2 / 6501.0) + 6500 / 6501.0 * std::log(6500), 1e-4);
  EXPECT_GT(std::filesystem::file_size("matrix.npy"), 160 << 20);
}

TEST_F(Memory, WhatCannotFitIsRefusedWithItsSize) {
  expect_refused(
      "kullback sweep examples/calls.csv --family negative_binomial --all "
      "--grid r=1:99/1000000 --grid mean=1:20/1000000",
      {"8000.00 GB", "without --all"});
  save_rows("rows.npy", 5'000'000, 2);
  expect_refused("kullback pairwise rows.npy -o matrix.npy", {"100000.00 GB", "disk", "nearest"});
}

}  // namespace
}  // namespace kullback::testing
