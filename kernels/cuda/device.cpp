#include "kernels/cuda/device.hpp"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <string>
#include <utility>

#include "kernels/progress.hpp"
#include "kullback/error.hpp"

namespace kullback::cuda {
namespace {

// The rest is left to cuBLAS, the allocator's rounding and other users of the card.
constexpr double share_of_free_memory = 0.75;
// More scratch memory than this is not kept for the next call.
constexpr double kept_share_of_card = 0.125;
// Asking the driver would take as long as a repeated call of this size.
constexpr double small_call_bytes = 64 << 20;

thread_local device* payer = nullptr;

std::atomic<bool> started = false, started_by_parent = false;
[[maybe_unused]] const int fork_handler =
    pthread_atfork(nullptr, nullptr, [] { started_by_parent = started.load(); });

constexpr const char* fork_advice =
    "CUDA does not survive a fork, so use the CPU here, or spawn the process instead";

void refuse_after_fork() {
  if (started_by_parent) {
    throw device_unavailable(
        std::string("no CUDA device: this process was forked after CUDA had started; ") +
        fork_advice);
  }
}

int attribute(cudaDeviceAttr which, int ordinal) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, which, ordinal), "asking about a device");
  return value;
}

}  // namespace

void fail_on_device(const std::string& message) {
  // Reading the last error clears even a lasting one, which shows only in that the next call fails.
  // Outside a scope that call would start a context, and on a full card it fails to.
  std::size_t free = 0, total = 0;
  const cudaError_t probe =
      current_device::ordinal() < 0 ? cudaSuccess : cudaMemGetInfo(&free, &total);
  (void)cudaGetLastError();
  const bool lasting = probe != cudaSuccess && probe != cudaErrorMemoryAllocation &&
                       probe != cudaErrorDevicesUnavailable;
  throw device_error(message + (lasting ? "; this process cannot use the GPU again" : ""));
}

void check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  fail_on_device(std::string("CUDA failed while ") + action + ": " + cudaGetErrorString(status));
}

int device_count() {
  refuse_after_fork();
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaSuccess) {
    started = true;
    return count;
  }
  (void)cudaGetLastError();
  std::string reason = status == cudaErrorInsufficientDriver
                           ? "the NVIDIA driver is missing or older than the CUDA runtime"
                           : cudaGetErrorString(status);
  // This is all that CUDA says where another library started it in the parent.
  if (status == cudaErrorInitializationError)
    reason += std::string("; was this process forked? ") + fork_advice;
  throw device_unavailable("no CUDA device: " + reason);
}

card_rating rating_of(int ordinal, const tuning& tuned) {
  // No attribute counts a multiprocessor's float32 lanes: 64 in the P100, Volta, Turing and A100.
  const int capability = 10 * attribute(cudaDevAttrComputeCapabilityMajor, ordinal) +
                         attribute(cudaDevAttrComputeCapabilityMinor, ordinal);
  const double lanes = capability == 60 || (capability >= 70 && capability <= 80) ? 64 : 128;
  const double hertz = 1e3 * attribute(cudaDevAttrClockRate, ordinal);
  const double float32 = 2 * lanes * attribute(cudaDevAttrMultiProcessorCount, ordinal) * hertz;
  const std::int64_t slowdown =
      tuned.float64_slowdown > 0 ? tuned.float64_slowdown
                                 : attribute(cudaDevAttrSingleToDoublePrecisionPerfRatio, ordinal);
  return {float32, float32 / static_cast<double>(slowdown)};
}

device_scope::device_scope(int ordinal) : current_(ordinal), previous_payer_(payer) {
  refuse_after_fork();
  check(current_.status(), "choosing a device");
  // Launches report through the thread's last error, where the caller may have left one of theirs.
  (void)cudaGetLastError();
}

device_scope::device_scope(device& gpu) : device_scope(gpu.ordinal()) { payer = &gpu; }

device_scope::~device_scope() {
  if (payer != nullptr && std::uncaught_exceptions() > exceptions_)
    (void)cudaStreamSynchronize(payer->stream());
  payer = previous_payer_;
}

device::device(int ordinal, const context_options& options)
    : ordinal_(ordinal),
      multiprocessors_(attribute(cudaDevAttrMultiProcessorCount, ordinal)),
      cooperative_(attribute(cudaDevAttrCooperativeLaunch, ordinal)),
      options_(options),
      tuned_(tuning::from_environment()),
      rating_(rating_of(ordinal, tuned_)) {}

device::~device() {
  for (buffer* memory : buffers_) memory->payer_ = nullptr;
  for (cudaEvent_t event : reported_) {
    if (event != nullptr) (void)cudaEventDestroy(event);
  }
}

void device::report_progress(std::int64_t done, std::int64_t total) const {
  if (!options_.progress) return;
  auto& [earlier, latest] = reported_;
  std::swap(earlier, latest);
  if (latest == nullptr)
    check(cudaEventCreateWithFlags(&latest, cudaEventDisableTiming), "creating an event");
  check(cudaEventRecord(latest, stream()), "marking progress");
  if (std::exchange(report_pending_, true))
    check(cudaEventSynchronize(earlier), "waiting for the GPU");
  kullback::report_progress(options_, done, total);
}

std::int64_t device::held(bool only_scratch) const {
  std::size_t bytes = 0;
  for (const buffer* memory : buffers_) {
    if (!only_scratch || memory->kind_ == buffer::scratch) bytes += memory->bytes_;
  }
  return static_cast<std::int64_t>(bytes);
}

double device::room() const {
  const device_scope scope(ordinal_);
  std::size_t free = 0;
  check(cudaMemGetInfo(&free, &card_bytes_), "asking for the free memory");
  const double share = share_of_free_memory * static_cast<double>(free);
  if (options_.memory_limit == 0) return share;
  return std::min(share, static_cast<double>(options_.memory_limit - held()));
}

double device::claim(double bytes) {
  if (options_.memory_limit == 0 && bytes <= granted_) return bytes;
  if (room() < bytes) {
    free_scratch();
    return std::clamp(room(), 0.0, bytes);
  }
  granted_ = std::clamp(bytes, granted_, small_call_bytes);
  return bytes;
}

void device::free_scratch() noexcept {
  granted_ = 0;
  for (buffer* memory : buffers_) {
    if (memory->kind_ == buffer::scratch) (void)memory->release();
  }
}

void device::trim() noexcept {
  if (static_cast<double>(held(true)) > kept_share_of_card * static_cast<double>(card_bytes_))
    free_scratch();
}

buffer::~buffer() {
  (void)release();
  if (payer_ != nullptr) std::erase(payer_->buffers_, this);
}

cudaError_t buffer::release() noexcept {
  bytes_ = 0;
  if (data_ == nullptr) return cudaSuccess;
  const current_device current(ordinal_);
  return cudaFree(std::exchange(data_, nullptr));
}

void* buffer::reserve_bytes(std::size_t bytes) {
  if (bytes <= bytes_) return data_;
  check(release(), "freeing memory");
  if (payer_ == nullptr && payer != nullptr) {
    payer->buffers_.push_back(this);
    payer_ = payer;
  }
  const std::string action = "allocating " + std::to_string(bytes) + " bytes";
  const std::string advice = ": pass fewer rows, candidates or data sets, or use the CPU";
  if (payer_ != nullptr) {
    const std::int64_t limit = payer_->options_.memory_limit;
    if (limit > 0 && payer_->held() + static_cast<std::int64_t>(bytes) > limit) {
      throw device_error(action + " on the GPU, beside " + std::to_string(payer_->held()) +
                         " in use, would pass the memory limit of " + std::to_string(limit) +
                         advice);
    }
  }
  void* fresh = nullptr;
  const cudaError_t status = cudaMalloc(&fresh, bytes);
  // Less is free than was seen, so the next call must look again.
  if (payer_ != nullptr && (status != cudaSuccess || kind_ == lasting)) payer_->granted_ = 0;
  try {
    check(status, action.c_str());
  } catch (const device_error& error) {
    if (status != cudaErrorMemoryAllocation) throw;
    throw device_error(error.what() + advice);
  }
  bytes_ = bytes;
  ordinal_ = current_device::ordinal();
  return data_ = fresh;
}

}  // namespace kullback::cuda
