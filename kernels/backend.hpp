#pragma once

#include <memory>
#include <string>
#include <tuple>
#include <vector>

#include "kernels/interface/hardware.hpp"
#include "kernels/interface/histograms.hpp"
#include "kernels/interface/memory.hpp"
#include "kernels/interface/models.hpp"
#include "kernels/interface/significance.hpp"
#include "kernels/interface/sparse.hpp"
#include "kullback/context.hpp"

namespace kullback {

using histogram_kernels_by_type = std::tuple<std::unique_ptr<histogram_kernels<float>>,
                                             std::unique_ptr<histogram_kernels<double>>>;

template <template <class> class Kernels, class Shared>
histogram_kernels_by_type for_each_type(const Shared& shared) {
  return {std::make_unique<Kernels<float>>(shared), std::make_unique<Kernels<double>>(shared)};
}

/// What the CPU, CUDA and reference back ends each provide. Their kernels keep a reference to the
/// options of the context that opened them.
struct backend {
  std::string name;
  histogram_kernels_by_type by_type;
  std::unique_ptr<model_kernels> models;
  std::unique_ptr<significance_kernels> significance;
  std::unique_ptr<sparse_kernels> sparse;
  std::unique_ptr<hardware_probe> hardware = {};  ///< Null for the reference.
  std::unique_ptr<memory_planner> memory = {};    ///< Without one, calls are never cut.

  template <class T>
  histogram_kernels<T>& histograms() const {
    return *std::get<std::unique_ptr<histogram_kernels<T>>>(by_type);
  }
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
