#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kullback/export.hpp"

namespace kullback {

/// How a context runs its calls. Any field may change between calls.
struct context_options {
  /// CPU threads. 0 follows OMP_NUM_THREADS, the affinity mask and the container's CPU quota.
  int threads = 0;
  /// A `cudaStream_t` to order GPU work on, in place of the thread's own default stream.
  std::optional<void*> stream = {};
  /// Called now and then on the calling thread with the share of the current step that is done.
  /// Returning false ends the call with `cancelled`.
  std::function<bool(double)> progress = {};
  /// The most bytes that the context holds on a GPU, and that `pairwise` and `nearest` work in on
  /// the CPU. 0 follows the memory that is free. Larger calls run in tiles.
  std::int64_t memory_limit = 0;
};

/// A choice of device, and what is costly to create there: handles and scratch memory.
/// One thread at a time may use a context; threads that work at once each take their own.
class KULLBACK_API context {
 public:
  /// `device` is `auto`, `cpu`, `cuda`, `cuda:N` or `reference`. `auto` chooses for each call.
  /// Throws `device_unavailable` if a CUDA device is asked for and cannot be used.
  explicit context(std::string_view device = "auto", context_options options = {});
  context(context&&) noexcept;
  context& operator=(context&&) noexcept;
  ~context();

  context_options& options();
  /// Where the latest call ran: `cpu`, `cuda:N` or `reference`.
  std::string_view last_device() const;

  class state;
  state& internals() { return *state_; }

 private:
  std::unique_ptr<state> state_;
};

struct device_info {
  std::string name;         ///< What to pass to `context`.
  std::string description;  ///< The hardware, or why it cannot be used.
  bool available = true;
};

KULLBACK_API std::vector<device_info> devices();
/// The bytes of host memory that this process can still fill, within its container's limit.
KULLBACK_API std::int64_t available_memory();
KULLBACK_API std::string_view version();

}  // namespace kullback
