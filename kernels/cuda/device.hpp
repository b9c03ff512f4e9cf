#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>
#include <span>

#include "kullback/context.hpp"

namespace kullback::cuda {

/// Throws `device_error`, naming what was being done, unless the status is success.
void check(cudaError_t status, const char* action);
inline void check_launch(const char* kernel) { check(cudaGetLastError(), kernel); }

/// Makes a device current for a scope, then puts the caller's back.
class device_scope {
 public:
  explicit device_scope(int ordinal);
  device_scope(const device_scope&) = delete;
  device_scope& operator=(const device_scope&) = delete;
  ~device_scope();

 private:
  int previous_ = 0;
};

/// One card and the stream that a context uses on it.
class device {
 public:
  device(int ordinal, const context_options& options);
  device(const device&) = delete;
  device& operator=(const device&) = delete;
  ~device();

  int ordinal() const { return ordinal_; }
  int multiprocessors() const { return multiprocessors_; }
  const context_options& options() const { return options_; }
  /// The caller's stream if they gave one, else the context's own.
  cudaStream_t stream() const {
    return options_.stream ? static_cast<cudaStream_t>(*options_.stream) : stream_;
  }
  void synchronize() const { check(cudaStreamSynchronize(stream()), "waiting for the GPU"); }

  /// Enqueues a copy in any direction.
  template <class T>
  void copy(T* target, const T* source, std::int64_t count) const {
    if (count == 0) return;
    check(cudaMemcpyAsync(target, source, count * sizeof(T), cudaMemcpyDefault, stream()),
          "copying memory");
  }

 private:
  int ordinal_;
  int multiprocessors_ = 0;
  const context_options& options_;
  cudaStream_t stream_ = nullptr;
};

/// Memory on the current device that is kept between calls, and replaced only to grow.
class buffer {
 public:
  buffer() = default;
  buffer(const buffer&) = delete;
  buffer& operator=(const buffer&) = delete;
  ~buffer();

  /// Room for `count` elements. Growing loses the contents.
  template <class T>
  T* reserve(std::int64_t count) {
    return static_cast<T*>(reserve_bytes(count * sizeof(T)));
  }

  template <class T>
  T* upload(const device& gpu, std::span<const T> source) {
    T* target = reserve<T>(std::ssize(source));
    gpu.copy(target, source.data(), std::ssize(source));
    return target;
  }

 private:
  void* reserve_bytes(std::size_t bytes);

  void* data_ = nullptr;
  std::size_t bytes_ = 0;
};

}  // namespace kullback::cuda
