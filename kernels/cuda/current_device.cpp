#include "kernels/cuda/current_device.hpp"

#include <cuda.h>
#include <dlfcn.h>

#include <optional>

namespace kullback::cuda {
namespace {

thread_local int innermost = -1;

/// cudaSetDevice starts a context on the device that it returns to. The driver's stack of contexts
/// can return to having none.
struct context_stack {
  decltype(&cuDeviceGet) device_at;
  decltype(&cuDevicePrimaryCtxRetain) retain;
  decltype(&cuDevicePrimaryCtxRelease) release;
  decltype(&cuCtxPushCurrent) push;
  decltype(&cuCtxPopCurrent) pop;
};

// The runtime has loaded the driver. Linking to it would need one wherever this is built.
const std::optional<context_stack>& driver() {
  static const auto found = []() -> std::optional<context_stack> {
    void* library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    const auto find = [&]<class Function>(Function& function, const char* name) {
      function = reinterpret_cast<Function>(dlsym(library, name));
      return function != nullptr;
    };
    context_stack calls{};
    if (library != nullptr && find(calls.device_at, "cuDeviceGet") &&
        find(calls.retain, "cuDevicePrimaryCtxRetain") &&
        find(calls.release, "cuDevicePrimaryCtxRelease_v2") &&
        find(calls.push, "cuCtxPushCurrent_v2") && find(calls.pop, "cuCtxPopCurrent_v2")) {
      return calls;
    }
    return {};
  }();
  return found;
}

bool push_primary_context(int ordinal) {
  const auto& calls = driver();
  CUdevice card = 0;
  CUcontext primary = nullptr;
  // The runtime's own hold on the context keeps it after ours is released.
  if (!calls || cudaInitDevice(ordinal, 0, 0) != cudaSuccess ||
      calls->device_at(&card, ordinal) != CUDA_SUCCESS ||
      calls->retain(&primary, card) != CUDA_SUCCESS) {
    return false;
  }
  const bool pushed = calls->push(primary) == CUDA_SUCCESS;
  calls->release(card);
  return pushed;
}

}  // namespace

current_device::current_device(int ordinal) noexcept
    : ordinal_(ordinal), outer_(innermost), status_(enter()) {
  if (status_ == cudaSuccess) innermost = ordinal;
}

cudaError_t current_device::enter() {
  const cudaError_t status = cudaGetDevice(&callers_);
  if (status != cudaSuccess || callers_ == ordinal_) return status;
  if (push_primary_context(ordinal_)) {
    change_ = pushed;
    return cudaSuccess;
  }
  // The runtime's way either works, or names what is wrong.
  const cudaError_t chosen = cudaSetDevice(ordinal_);
  if (chosen == cudaSuccess) change_ = set;
  return chosen;
}

// A destructor has nobody to tell of a failure, and a lasting one shows in the next call.
current_device::~current_device() {
  innermost = outer_;
  CUcontext popped = nullptr;
  if (change_ == pushed) driver()->pop(&popped);
  if (change_ == set && cudaSetDevice(callers_) != cudaSuccess) (void)cudaGetLastError();
}

int current_device::ordinal() { return innermost; }

}  // namespace kullback::cuda
