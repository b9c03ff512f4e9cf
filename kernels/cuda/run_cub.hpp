#pragma once

#include "kernels/cuda/device.hpp"

namespace kullback::cuda {

/// Calls a CUB algorithm twice: to size its workspace, and to enqueue it.
template <class Algorithm>
void run_cub(buffer& workspace, const char* action, Algorithm algorithm) {
  std::size_t bytes = 0;
  check(algorithm(nullptr, bytes), action);
  check(algorithm(workspace.reserve<char>(bytes), bytes), action);
}

}  // namespace kullback::cuda
