#include <string>

#include "kernels/cuda/kernels.hpp"
#include "kernels/cuda/workspace.hpp"
#include "kullback/error.hpp"

namespace kullback::cuda {
namespace {

std::string name_of(int ordinal) { return "cuda:" + std::to_string(ordinal); }

std::vector<device_info> describe() {
  std::vector<device_info> found;
  for (int ordinal = 0, count = device_count(); ordinal < count; ++ordinal) {
    cudaDeviceProp card{};
    check(cudaGetDeviceProperties(&card, ordinal), "describing a device");
    found.push_back({name_of(ordinal), std::string(card.name) + ", " +
                                           std::to_string(card.multiProcessorCount) +
                                           " multiprocessors, " +
                                           std::to_string(card.totalGlobalMem >> 20) + " MiB"});
  }
  return found;
}

int current() {
  if (device_count() == 0) throw device_unavailable("no CUDA device: this machine has none");
  int ordinal = 0;
  check(cudaGetDevice(&ordinal), "reading the current device");
  return ordinal;
}

card_rating rate(int ordinal) { return rating_of(ordinal, tuning::from_environment()); }

backend open(int ordinal, const context_options& options) {
  if (const int count = device_count(); ordinal >= count) {
    throw device_unavailable("no CUDA device " + name_of(ordinal) + ": this machine has " +
                             std::to_string(count));
  }
  const device_scope scope(ordinal);
  if (const cudaError_t status = try_to_load_kernels(); status != cudaSuccess) {
    (void)cudaGetLastError();
    throw device_unavailable("no CUDA device: " + name_of(ordinal) +
                             " cannot run kullback's kernels: " + cudaGetErrorString(status));
  }
  const auto gpu = std::make_shared<device>(ordinal, options);
  const auto kept = std::make_shared<workspace>(gpu);
  return {name_of(ordinal),          for_each_type<cuda_histograms>(kept),
          make_model_kernels(gpu),   make_significance_kernels(gpu),
          make_sparse_kernels(kept), make_hardware_probe(gpu),
          make_memory_planner(gpu)};
}

void close(int ordinal, backend& opened) noexcept {
  const current_device current(ordinal);
  opened = {};
}

}  // namespace
}  // namespace kullback::cuda

extern "C" KULLBACK_API const kullback::cuda_module kullback_cuda_module{
    kullback::cuda::describe, kullback::cuda::current, kullback::cuda::rate, kullback::cuda::open,
    kullback::cuda::close};
