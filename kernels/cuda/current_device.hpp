#pragma once

#include <cuda_runtime_api.h>

namespace kullback::cuda {

/// Makes a device current for a scope, then puts the caller's back without starting a context on
/// it. It throws nothing, so destructors use it too: even freeing memory starts a context on the
/// current device, which holds hundreds of megabytes of that card.
class current_device {
 public:
  explicit current_device(int ordinal) noexcept;
  current_device(const current_device&) = delete;
  current_device& operator=(const current_device&) = delete;
  ~current_device();

  cudaError_t status() const { return status_; }
  /// The device of the calling thread's innermost scope, or -1.
  static int ordinal();

 private:
  cudaError_t enter();

  enum { unchanged, pushed, set } change_ = unchanged;
  int ordinal_, outer_, callers_ = 0;
  cudaError_t status_;
};

}  // namespace kullback::cuda
