#include "kernels/cuda/kernels.hpp"

namespace kullback::cuda {

std::unique_ptr<rowwise_kernels> make_rowwise_kernels(std::shared_ptr<device>) { return nullptr; }

}  // namespace kullback::cuda
