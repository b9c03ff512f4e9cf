#include <iostream>

#include "tests/support/backend_test.hpp"

// LLVM's OpenMP runtime loses a block of its own whenever a team of threads changes size.
extern "C" [[gnu::visibility("default")]] const char* __lsan_default_suppressions() {
  return "leak:libomp.so";
}

int main(int argc, char** argv) {
  ::testing::InitGoogleMock(&argc, argv);
  try {
    const kullback::context probe(kullback::testing::test_device());
  } catch (const kullback::device_unavailable& error) {
    constexpr int skipped = 77;
    std::cerr << error.what() << '\n';
    return std::getenv("KULLBACK_REQUIRE_DEVICE") != nullptr ? EXIT_FAILURE : skipped;
  }
  return RUN_ALL_TESTS();
}
