#pragma once

#include <chrono>
#include <cstdint>
#include <memory>

#include "host/python/binding/without_gil.hpp"
#include "kullback/context.hpp"
#include "kullback/error.hpp"

namespace kullback::python {

/// Where a call runs: the device, the thread count (0 for the default) and the caller's stream.
using placement = std::tuple<std::string_view, int, std::optional<std::uintptr_t>>;

/// A context whose calls run without the GIL and stop when a signal handler raises.
class session {
 public:
  explicit session(std::string_view device);
  session(const session&) = delete;
  session& operator=(const session&) = delete;

  /// Each returns the previous setting.
  static int set_default_threads(int threads);
  static std::int64_t set_memory_limit(std::int64_t bytes);

  const std::string& device() const { return device_; }
  context& engine() { return engine_; }

  /// Calls `work(context&)`, which must not touch Python objects.
  template <class Work>
  auto run(const placement& where, const Work& work) {
    return run_holding_gil(where, [&](context& engine) {
      const without_gil released;
      return work(engine);
    });
  }

  /// The same, for work that takes less time than handing over the GIL.
  template <class Work>
  auto run_holding_gil(const placement& where, const Work& work) {
    prepare(where);
    try {
      return work(engine_);
    } catch (const cancelled&) {
      throw nb::python_error();
    }
  }

 private:
  void prepare(const placement& where);
  bool may_continue();

  std::string device_;
  context engine_;
  std::chrono::steady_clock::time_point next_signal_check_;
  bool interrupted_ = false;
};

/// A session for one call, from a pool that the GIL guards. Calls that overlap never share one.
class borrowed_session {
 public:
  explicit borrowed_session(const placement& where);
  borrowed_session(const borrowed_session&) = delete;
  borrowed_session& operator=(const borrowed_session&) = delete;
  ~borrowed_session();

  session* operator->() const { return session_.get(); }

  static void close_idle();

 private:
  std::unique_ptr<session> session_;
};

}  // namespace kullback::python
