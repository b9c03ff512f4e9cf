#pragma once

#include <memory>
#include <string>
#include <vector>

#include "kernels/interface/hardware.hpp"
#include "kernels/interface/memory.hpp"
#include "kernels/interface/models.hpp"
#include "kernels/interface/pairs.hpp"
#include "kernels/interface/rowwise.hpp"
#include "kullback/context.hpp"

namespace kullback {

/// What the CPU, CUDA and reference back ends each provide. Their kernels keep a reference to the
/// options of the context that opened them.
struct backend {
  std::string name;
  std::unique_ptr<rowwise_kernels> rowwise;
  std::unique_ptr<pair_kernels> pairs;
  std::unique_ptr<model_kernels> models;
  std::unique_ptr<hardware_probe> hardware = {};  ///< Null for the reference.
  std::unique_ptr<memory_planner> memory = {};    ///< Without one, calls are never cut.
};

namespace cpu {
backend open(const context_options& options);
device_info describe();
}  // namespace cpu

namespace reference {
backend open(const context_options& options);
}

/// The entry points of the CUDA library, which exports one of these as `kullback_cuda_module`.
/// All but `close` throw `device_unavailable`.
struct cuda_module {
  std::vector<device_info> (*describe)();
  /// The calling thread's current device. Neither this nor `rate` starts a context on a card.
  int (*current)();
  card_rating (*rate)(int ordinal);
  backend (*open)(int ordinal, const context_options& options);
  /// Empties a back end while its own device is current.
  void (*close)(int ordinal, backend& opened) noexcept;
};

}  // namespace kullback
