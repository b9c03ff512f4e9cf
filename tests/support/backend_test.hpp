#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <string>

#include "kullback/kullback.hpp"

namespace kullback::testing {

/// The back end that CTest chose for this run.
inline std::string test_device() {
  const char* device = std::getenv("KULLBACK_TEST_DEVICE");
  return device != nullptr ? device : "cpu";
}

/// Whether large cases take too long: on the reference, a simulated GPU or under a sanitizer.
inline bool slow_device() {
  return test_device() == "reference" || (test_device() == "cuda" && std::getenv("GPUSIM")) ||
         std::getenv("KULLBACK_TEST_SMALL");
}

class BackendTest : public ::testing::Test {
 protected:
  context engine{test_device()};
  context reference{"reference"};
};

/// Matches a callable that throws `invalid_input` with all these parts in its message.
template <class... Parts>
auto IsRefusedWith(const Parts&... parts) {
  return ::testing::ThrowsMessage<invalid_input>(
      ::testing::AllOf(::testing::HasSubstr(""), ::testing::HasSubstr(parts)...));
}

}  // namespace kullback::testing
