#include "kernels/cpu/simd/kernels.hpp"

namespace kullback::cpu::KULLBACK_ISA {

std::unique_ptr<model_kernels> make_model_kernels(const context_options&) {
  return std::make_unique<model_kernels>();
}

}  // namespace kullback::cpu::KULLBACK_ISA
