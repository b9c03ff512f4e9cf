#include "kernels/cuda/pairs/blas.hpp"

#include <cublas_v2.h>

#include <cstdlib>
#include <string>

namespace kullback::cuda::pairs {
namespace {

void check_blas(cublasStatus_t status, const char* action) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  fail_on_device(std::string("cuBLAS failed while ") + action + ": " +
                 cublasGetStatusString(status));
}

/// One call: `runs` products, each of the next `depth` features, into planes that follow each
/// other.
struct product_call {
  cudaDataType input;
  cudaDataType output;
  std::int64_t depth;
  std::int64_t runs = 1;
  std::int64_t p_offset_bytes = 0, q_offset_bytes = 0;
  float scale = 1;
};

cublasComputeType_t arithmetic_for(cudaDataType input) {
  if (input != CUDA_R_64F) return CUBLAS_COMPUTE_32F;
  // The environment can have doubles emulated, with as few bits as it likes. The pedantic type
  // forbids that, but may also give up the tensor cores.
  const bool may_emulate = std::getenv("CUBLAS_EMULATE_DOUBLE_PRECISION") != nullptr;
  return may_emulate ? CUBLAS_COMPUTE_64F_PEDANTIC : CUBLAS_COMPUTE_64F;
}

void run(cublasHandle_t handle, const blas::operands& factors, const product_call& call, void* out,
         std::int64_t pitch) {
  const float single_factors[] = {call.scale, 0};
  const double double_factors[] = {call.scale, 0};
  const auto factor = [&](int which) {
    return call.input == CUDA_R_64F ? static_cast<const void*>(&double_factors[which])
                                    : &single_factors[which];
  };
  // Blocks and rows are far shorter than the 2^31 that cuBLAS takes. It is column-major, so this is
  // the transposed product.
  const std::int64_t row = factors.layout.pitch();
  check_blas(
      cublasGemmStridedBatchedEx(
          handle, CUBLAS_OP_T, CUBLAS_OP_N, factors.columns, factors.rows, call.depth, factor(0),
          factors.q + call.q_offset_bytes, call.input, row, call.depth,
          factors.p + call.p_offset_bytes, call.input, row, call.depth, factor(1), out, call.output,
          pitch, factors.rows * pitch, call.runs, arithmetic_for(call.input), CUBLAS_GEMM_DEFAULT),
      "multiplying matrices");
}

}  // namespace

blas::~blas() {
  if (handle_ != nullptr) (void)cublasDestroy(handle_);
}

cublasContext* blas::handle_for(const device& gpu) {
  if (handle_ == nullptr) {
    cublasHandle_t created = nullptr;
    check_blas(cublasCreate(&created), "starting");
    handle_ = created;
  }
  check_blas(cublasSetMathMode(handle_, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION),
             "choosing its arithmetic");
  check_blas(cublasSetStream(handle_, gpu.stream()), "choosing a stream");
  return handle_;
}

// No call adds to an earlier result: cuBLAS could then pass that through every one of its
// additions.
void blas::multiply(const device& gpu, const operands& factors, product_block<float>& out) {
  constexpr std::int64_t half_bytes = 2;
  const operand_layout& layout = factors.layout;
  const std::int64_t length = layout.depth / layout.runs, plane = factors.rows * out.pitch;
  cublasHandle_t handle = handle_for(gpu);
  for (std::int64_t done = 0; done < layout.runs;) {
    const std::int64_t held = done > 0 ? 1 : 0;
    const std::int64_t runs = std::min(layout.planes() - held, layout.runs - done);
    const std::int64_t offset = done * length * half_bytes;
    run(handle, factors,
        {CUDA_R_16F, CUDA_R_32F, length, runs, offset + layout.depth * half_bytes, offset},
        out.values + held * plane, out.pitch);
    done += runs;
    out.planes = static_cast<int>(held + runs);
    if (done < layout.runs) add_planes(gpu, out.values, plane, out.planes - 1);
  }
  run(handle, factors,
      {.input = CUDA_R_16F,
       .output = CUDA_R_16F,
       .depth = layout.pitch(),
       .scale = product_block<float>::correction_scale},
      out.corrections, out.pitch);
}

void blas::multiply(const device& gpu, const operands& factors, product_block<double> out) {
  run(handle_for(gpu), factors, {CUDA_R_64F, CUDA_R_64F, factors.layout.depth}, out.values,
      out.pitch);
}

void blas::multiply_roughly(const device& gpu, const operands& factors, void* out,
                            std::int64_t pitch) {
  run(handle_for(gpu), factors, {CUDA_R_16F, CUDA_R_16F, factors.layout.depth}, out, pitch);
}

double blas::roundings(operand_layout layout) {
  constexpr double in_scaling = 6, in_splitting = 14;
  const auto depth = static_cast<double>(layout.depth);
  if (layout.format == operand_layout::doubles) return depth + in_scaling;
  // Tensor cores truncate as they add, which counts twice.
  const double in_a_run = 2 * depth / static_cast<double>(layout.runs);
  const auto among_runs = static_cast<double>(
      layout.planes() + ceil_div(layout.runs - 1, operand_layout::runs_at_once));
  // The corrections are 2^-10 as large, twice as many, and rounded to a half, which is 2^13
  // floats'.
  const double in_corrections = 0x1p-10 * (2 * 2 * depth + 0x1p13);
  return in_a_run + among_runs + in_corrections + in_scaling + in_splitting;
}

float blas::slack(operand_layout layout) {
  // Both operands and the result are rounded to 11 bits, and the sum is truncated at 24.
  const double share = 3 * 0x1p-11 + layout.depth * 0x1p-23;
  return static_cast<float>(1.1 * share * layout.norm() * layout.norm());
}

}  // namespace kullback::cuda::pairs
