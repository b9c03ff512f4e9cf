#include "kernels/cpu/simd/kernels.hpp"

namespace kullback::cpu::KULLBACK_ISA {

std::unique_ptr<rowwise_kernels> make_rowwise_kernels(const context_options&) {
  return std::make_unique<rowwise_kernels>();
}

}  // namespace kullback::cpu::KULLBACK_ISA
