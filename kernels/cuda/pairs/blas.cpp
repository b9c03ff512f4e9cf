#include "kernels/cuda/pairs/blas.hpp"

#include <cublas_v2.h>

#include <string>

#include "kullback/error.hpp"

namespace kullback::cuda::pairs {
namespace {

void check_blas(cublasStatus_t status, const char* action) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  throw device_error(std::string("cuBLAS failed while ") + action + ": " +
                     cublasGetStatusString(status));
}

}  // namespace

blas::~blas() {
  if (handle_ != nullptr) (void)cublasDestroy(handle_);
}

void blas::multiply(const device& gpu, operand_layout layout, const void* p, std::int64_t rows,
                    const void* q, std::int64_t columns, void* products, std::int64_t pitch) {
  if (handle_ == nullptr) {
    cublasHandle_t created = nullptr;
    check_blas(cublasCreate(&created), "starting");
    handle_ = created;
  }
  check_blas(cublasSetMathMode(handle_, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION),
             "choosing its arithmetic");
  check_blas(cublasSetStream(handle_, gpu.stream()), "choosing a stream");

  const bool doubles = layout.format == operand_layout::doubles;
  const bool split = layout.format == operand_layout::split_halves;
  const cudaDataType input = doubles ? CUDA_R_64F : CUDA_R_16F;
  static constexpr float singles_of[] = {0, 1};
  static constexpr double doubles_of[] = {0, 1};
  const auto factor = [&](int value) {
    return doubles ? static_cast<const void*>(&doubles_of[value]) : &singles_of[value];
  };
  // A call for each run keeps sums in the tensor cores short, where they are truncated.
  const std::int64_t depth = layout.pitch(), run = split ? 3 * operand_layout::split_run : depth;
  for (std::int64_t first = 0; first < depth; first += run) {
    const auto from_first = [&](const void* operand) {
      return static_cast<const std::uint16_t*>(operand) + first;
    };
    // cuBLAS is column-major, so this is the transposed product.
    check_blas(
        cublasGemmEx(handle_, CUBLAS_OP_T, CUBLAS_OP_N, columns, rows, std::min(run, depth - first),
                     factor(1), from_first(q), input, depth, from_first(p), input, depth,
                     factor(first > 0), products, split ? CUDA_R_32F : input, pitch,
                     doubles ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT),
        "multiplying matrices");
  }
}

double blas::roundings(operand_layout layout) {
  constexpr double in_scaling = 6, in_splitting = 14;
  if (layout.format == operand_layout::doubles) return layout.depth + in_scaling;
  // A truncation counts twice. The corrections come first, while the sum is still tiny.
  constexpr std::int64_t run = operand_layout::split_run;
  return 2 * std::min(layout.depth, run) + pieces(layout.depth, run) + in_scaling + in_splitting;
}

float blas::slack(operand_layout layout) {
  // Both operands and the result are rounded to 11 bits, and the sum is truncated at 24.
  const double share = 3 * 0x1p-11 + layout.depth * 0x1p-23;
  return static_cast<float>(1.1 * share * layout.norm() * layout.norm());
}

}  // namespace kullback::cuda::pairs
