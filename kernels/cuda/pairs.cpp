#include "kernels/cuda/kernels.hpp"

namespace kullback::cuda {

std::unique_ptr<pair_kernels> make_pair_kernels(std::shared_ptr<device>) {
  return std::make_unique<pair_kernels>();
}

}  // namespace kullback::cuda
