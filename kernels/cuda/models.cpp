#include "kernels/cuda/kernels.hpp"

namespace kullback::cuda {

std::unique_ptr<model_kernels> make_model_kernels(std::shared_ptr<device>) {
  return std::make_unique<model_kernels>();
}

}  // namespace kullback::cuda
