#include "kernels/cpu/simd/kernels.hpp"

namespace kullback::cpu::KULLBACK_ISA {

std::unique_ptr<pair_kernels> make_pair_kernels(const context_options&) {
  return std::make_unique<pair_kernels>();
}

}  // namespace kullback::cpu::KULLBACK_ISA
