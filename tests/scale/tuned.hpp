#pragma once

#include "tests/support/backend_test.hpp"

namespace kullback::testing {

/// A GPU context with these launch parameters.
inline context tuned(const char* setting) {
  setenv("KULLBACK_CUDA_TUNING", setting, 1);
  const std::shared_ptr<void> undo(nullptr, [](void*) { unsetenv("KULLBACK_CUDA_TUNING"); });
  return context("cuda");
}

}  // namespace kullback::testing
