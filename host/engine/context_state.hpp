#pragma once

#include <map>
#include <optional>

#include "kernels/backend.hpp"
#include "kullback/view.hpp"

namespace kullback {

/// What `auto` needs to know about a call.
struct workload {
  double cpu_seconds = 0;        ///< Roughly what one CPU thread would take.
  double bytes_moved = 0;        ///< What a GPU would copy from and to the host.
  int resides_on = host_memory;  ///< The device that holds the arguments.
};

// Hidden, or it would be exported along with its public owner.
class __attribute__((visibility("hidden"))) context::state {
 public:
  state(std::string_view device, context_options chosen);

  /// The back end for a call. Arguments in device memory run on their device.
  backend& choose(const workload& work);

  context_options options;
  std::string_view last_device;

 private:
  backend& gpu(int ordinal);
  bool gpu_is_faster(const workload& work);

  bool automatic_ = false;
  std::optional<int> ordinal_;  // Set when the caller named a CUDA device.
  std::optional<backend> host_;
  std::map<int, backend> gpus_;
  bool no_gpu_ = false;
};

}  // namespace kullback
