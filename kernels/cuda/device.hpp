#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>
#include <exception>
#include <span>
#include <string>
#include <vector>

#include "kernels/cuda/current_device.hpp"
#include "kernels/cuda/tuning.hpp"
#include "kernels/interface/hardware.hpp"
#include "kullback/context.hpp"

namespace kullback::cuda {

/// Throws `device_error`, adding to the message if the fault has ruined the process's CUDA context.
[[noreturn]] void fail_on_device(const std::string& message);
/// The same, naming what was being done, unless the status is success.
void check(cudaError_t status, const char* action);
inline void check_launch(const char* kernel) { check(cudaGetLastError(), kernel); }

/// Starts CUDA. Throws `device_unavailable`, saying why, if this process cannot use it.
int device_count();
card_rating rating_of(int ordinal, const tuning& tuned);

class buffer;
class device;

/// The scope of a call: a `current_device` that throws if the device cannot be used.
class device_scope {
 public:
  explicit device_scope(int ordinal);
  /// Buffers that grow within this scope count towards the context's memory limit. If an exception
  /// ends it, it waits for the stream, so that nothing goes on using the caller's memory.
  explicit device_scope(device& gpu);
  device_scope(const device_scope&) = delete;
  device_scope& operator=(const device_scope&) = delete;
  ~device_scope();

 private:
  current_device current_;
  int exceptions_ = std::uncaught_exceptions();
  device* previous_payer_;
};

/// One card, with the memory that a context uses on it.
class device {
 public:
  device(int ordinal, const context_options& options);
  device(const device&) = delete;
  device& operator=(const device&) = delete;
  ~device();

  int ordinal() const { return ordinal_; }
  int multiprocessors() const { return multiprocessors_; }
  /// Peak rates, with a multiply-add as two operations.
  double float32_per_second() const { return rating_.float32_per_second; }
  double float64_per_second() const { return rating_.float64_per_second; }
  /// How many terms of a measure in T to sum between reports of progress, so that a cancelled call
  /// ends well within a second on this card.
  template <class T>
  std::int64_t terms_per_report() const {
    constexpr double seconds_at_peak = 0.05, operations_per_term = 200;
    const double rate = sizeof(T) == 4 ? float32_per_second() : float64_per_second();
    return 1 + static_cast<std::int64_t>(rate * seconds_at_peak / operations_per_term);
  }
  const context_options& options() const { return options_; }
  const tuning& tuned() const { return tuned_; }
  bool launches_cooperatively() const { return cooperative_ != 0; }
  /// The caller's stream if they gave one. The calling thread's own follows whatever they put on
  /// either kind of default stream, and does not hold up other threads.
  cudaStream_t stream() const {
    return options_.stream ? static_cast<cudaStream_t>(*options_.stream) : cudaStreamPerThread;
  }
  void synchronize() const {
    check(cudaStreamSynchronize(stream()), "waiting for the GPU");
    report_pending_ = false;
  }

  /// Enqueues a copy in any direction. Host memory must last until the stream has been waited for.
  template <class T>
  void copy(T* target, const T* source, std::int64_t count) const {
    if (count == 0) return;
    check(cudaMemcpyAsync(target, source, count * sizeof(T), cudaMemcpyDefault, stream()),
          "copying memory");
  }

  /// One value of device memory, once the work before it is done.
  template <class T>
  T fetch(const T* source) const {
    T value{};
    copy(&value, source, 1);
    synchronize();
    return value;
  }

  template <class T>
  void fill(T* target, int byte, std::int64_t count) const {
    check(cudaMemsetAsync(target, byte, count * sizeof(T), stream()), "filling memory");
  }

  /// Tells a caller who listens. It first waits for the work that was enqueued before the previous
  /// report: the card stays busy, and a cancelled call has little left to wait for.
  void report_progress(std::int64_t done, std::int64_t total) const;

  /// How many of these bytes a call may allocate, given the free memory and the user's limit.
  /// If not all, it frees the scratch memory first, so call it before reserving any.
  double claim(double bytes);
  void free_scratch() noexcept;
  /// Frees the scratch memory if it is a large share of the card.
  void trim() noexcept;

 private:
  friend class buffer;
  double room() const;
  std::int64_t held(bool only_scratch = false) const;

  std::vector<buffer*> buffers_;
  mutable std::size_t card_bytes_ = 0;
  double granted_ = 0;
  int ordinal_;
  int multiprocessors_;
  int cooperative_;
  const context_options& options_;
  tuning tuned_;
  card_rating rating_;
  mutable cudaEvent_t reported_[2] = {};
  mutable bool report_pending_ = false;
};

/// Memory on the current device that is kept between calls, and replaced only to grow.
class buffer {
 public:
  /// Scratch memory may be freed between calls.
  enum lifetime { scratch, lasting };

  buffer(lifetime kind = scratch) : kind_(kind) {}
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
  friend class device;
  void* reserve_bytes(std::size_t bytes);
  cudaError_t release() noexcept;

  lifetime kind_;
  device* payer_ = nullptr;
  int ordinal_ = 0;
  void* data_ = nullptr;
  std::size_t bytes_ = 0;
};

}  // namespace kullback::cuda
