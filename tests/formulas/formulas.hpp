#pragma once

#include "tests/models/samples.hpp"

namespace kullback::testing {

inline constexpr range positive{0, inf}, real{-inf, inf}, unit{0, 1};

/// A total and a cell's mass are each right to 1e-9.
inline ::testing::AssertionResult Agree(const numbers& found, const numbers& exact) {
  if (found.size() != exact.size()) return ::testing::AssertionFailure() << "sizes differ";
  for (std::size_t i = 0; i < found.size(); ++i) {
    if (found[i] == exact[i] ||
        std::abs(found[i] - exact[i]) <= 1e-9 * (1 + std::min(std::abs(exact[i]), 1e300)))
      continue;
    return ::testing::AssertionFailure()
           << "candidate " << i << ": " << found[i] << " is off by " << found[i] - exact[i];
  }
  return ::testing::AssertionSuccess();
}

/// Each formula, measure and kind of cell costs a GPU a compilation, so it takes fewer cases.
inline bool compiles() { return test_device() == "cuda"; }

inline const std::string& conway_maxwell() {
  return define(
      {"lambda^x / gamma(x + 1)^nu", {{"lambda", positive}, {"nu", positive}}, {}, true, "cmp"});
}

}  // namespace kullback::testing
