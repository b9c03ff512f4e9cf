#include "kernels/reference/kernels.hpp"

namespace kullback::reference {

std::unique_ptr<model_kernels> make_model_kernels(const context_options&) {
  return std::make_unique<model_kernels>();
}

}  // namespace kullback::reference
