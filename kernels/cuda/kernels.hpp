#pragma once

#include "kernels/backend.hpp"
#include "kernels/cuda/device.hpp"

namespace kullback::cuda {

struct workspace;

/// Each member is defined in its operation's folder.
template <class T>
class cuda_histograms final : public histogram_kernels<T> {
 public:
  explicit cuda_histograms(std::shared_ptr<workspace> kept) : kept_(std::move(kept)) {}

  void rowwise(const rowwise_job& job) override;
  void gradient(const gradient_job& job) override;
  void pairwise(const pairwise_job<T>& job) override;
  std::unique_ptr<prepared_database<T>> prepare(const database_job<T>& job) override;

 private:
  std::shared_ptr<workspace> kept_;
};

std::unique_ptr<sparse_kernels> make_sparse_kernels(std::shared_ptr<workspace> kept);
std::unique_ptr<model_kernels> make_model_kernels(std::shared_ptr<device> gpu);
std::unique_ptr<significance_kernels> make_significance_kernels(std::shared_ptr<device> gpu);
std::unique_ptr<hardware_probe> make_hardware_probe(std::shared_ptr<device> gpu);
std::unique_ptr<memory_planner> make_memory_planner(std::shared_ptr<device> gpu);
/// Whether the current device can be used, and this build has code for it.
cudaError_t try_to_load_kernels();

}  // namespace kullback::cuda
