#pragma once

#include "kernels/backend.hpp"
#include "kernels/cuda/device.hpp"

namespace kullback::cuda {

std::unique_ptr<rowwise_kernels> make_rowwise_kernels(std::shared_ptr<device> gpu);
std::unique_ptr<pair_kernels> make_pair_kernels(std::shared_ptr<device> gpu);
std::unique_ptr<model_kernels> make_model_kernels(std::shared_ptr<device> gpu);
std::unique_ptr<hardware_probe> make_hardware_probe(std::shared_ptr<device> gpu);
std::unique_ptr<memory_planner> make_memory_planner(std::shared_ptr<device> gpu);
/// Whether the current device can be used, and this build has code for it.
cudaError_t try_to_load_kernels();

}  // namespace kullback::cuda
