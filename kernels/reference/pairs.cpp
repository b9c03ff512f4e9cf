#include "kernels/reference/kernels.hpp"

namespace kullback::reference {

std::unique_ptr<pair_kernels> make_pair_kernels(const context_options&) {
  return std::make_unique<pair_kernels>();
}

}  // namespace kullback::reference
