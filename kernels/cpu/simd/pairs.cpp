#include "kernels/cpu/simd/kernels.hpp"
#include "kernels/cpu/simd/pairs/operations.hpp"

namespace kullback::cpu::KULLBACK_ISA {

std::unique_ptr<pair_kernels> make_pair_kernels(const context_options& options) {
  return std::make_unique<pair_kernels>(
      [&options](const auto&... arguments) { pairs::pairwise(options, arguments...); },
      [&options](const auto&... arguments) { return pairs::prepare(options, arguments...); });
}

}  // namespace kullback::cpu::KULLBACK_ISA
