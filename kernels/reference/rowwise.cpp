#include "kernels/reference/kernels.hpp"

namespace kullback::reference {

std::unique_ptr<rowwise_kernels> make_rowwise_kernels(const context_options&) {
  return std::make_unique<rowwise_kernels>();
}

}  // namespace kullback::reference
