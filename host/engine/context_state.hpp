#pragma once

#include <map>
#include <optional>
#include <set>

#include "kernels/backend.hpp"
#include "kullback/error.hpp"
#include "kullback/view.hpp"

namespace kullback {

/// What `auto` needs to know about a call.
struct workload {
  double cpu_seconds = 0;        ///< Roughly what one CPU thread would take.
  double bytes_moved = 0;        ///< What a GPU would copy from and to the host.
  int resides_on = host_memory;  ///< The device that holds the arguments.
  double launches = 0;           ///< Of kernels, on a GPU.
  double host_seconds = 0;       ///< One thread's work that stays on the host beside a GPU.
  bool float64 = true;           ///< Whether a GPU's arithmetic would be mostly float64.
};

// Hidden, or it would be exported along with its public owner.
class __attribute__((visibility("hidden"))) context::state {
 public:
  state(std::string_view device, context_options chosen);
  ~state();

  /// The back end for a call. Arguments in device memory run on their device.
  backend& choose(const workload& work);

  /// Returns call(back end). If `auto` chose a GPU for host data and the GPU fails, the call is
  /// made again on the CPU, so it must not spoil its own inputs.
  template <class Call>
  auto run(const workload& work, Call call) {
    return run_on(choose(work), work.resides_on == host_memory, call);
  }

  /// The same, on a back end that was chosen earlier. `on_host`: whether the CPU can reach the
  /// data.
  template <class Call>
  auto run_on(backend& chosen, bool on_host, Call call) {
    if (!on_host || !can_fall_back(chosen)) return call(use(chosen));
    try {
      return call(use(chosen));
    } catch (const device_error&) {
      return call(use(*host_));
    } catch (const device_unavailable&) {  // It was chosen before a fork.
      return call(use(*host_));
    }
  }

  bool can_fall_back(const backend& chosen) const { return automatic_ && &chosen != &*host_; }

  context_options options;
  std::string_view last_device;
  /// The defined families, each with a measure, whose kernels a GPU has ready.
  std::set<std::pair<const void*, int>> compiled_formulas;

 private:
  backend& use(backend& chosen) {
    last_device = chosen.name;
    return chosen;
  }
  backend& gpu(int ordinal);
  std::optional<int> faster_gpu(const workload& work);

  bool automatic_ = false;
  std::optional<int> ordinal_;  // Set when the caller named a CUDA device.
  std::optional<backend> host_;
  std::map<int, backend> gpus_;
  std::map<int, card_rating> ratings_;
  bool no_gpu_ = false;
};

}  // namespace kullback
