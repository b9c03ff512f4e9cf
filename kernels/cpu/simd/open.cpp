#include "kernels/cpu/simd/kernels.hpp"

namespace kullback::cpu::KULLBACK_ISA {

backend open(const context_options& options) {
  return {"cpu",
          for_each_type<cpu_histograms>(options),
          make_model_kernels(options),
          make_significance_kernels(options),
          make_sparse_kernels(options),
          make_hardware_probe(options)};
}

}  // namespace kullback::cpu::KULLBACK_ISA
