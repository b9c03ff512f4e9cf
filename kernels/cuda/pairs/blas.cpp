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

cublasComputeType_t arithmetic_for(cudaDataType input) {
  if (input != CUDA_R_64F) return CUBLAS_COMPUTE_32F;
  // The environment can have doubles emulated, with as few bits as it likes. The pedantic type
  // forbids that, but may also give up the tensor cores.
  const bool may_emulate = std::getenv("CUBLAS_EMULATE_DOUBLE_PRECISION") != nullptr;
  return may_emulate ? CUBLAS_COMPUTE_64F_PEDANTIC : CUBLAS_COMPUTE_64F;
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

void blas::multiply(const device& gpu, const operands& factors, void* out, std::int64_t pitch) {
  const cudaDataType type =
      factors.layout.format == operand_layout::doubles ? CUDA_R_64F : CUDA_R_16F;
  const float single_factors[] = {1, 0};
  const double double_factors[] = {1, 0};
  const auto factor = [&](int which) {
    return type == CUDA_R_64F ? static_cast<const void*>(&double_factors[which])
                              : &single_factors[which];
  };
  // Blocks and rows are far shorter than the 2^31 that cuBLAS takes. It is column-major, so this is
  // the transposed product.
  const std::int64_t depth = factors.layout.depth;
  check_blas(cublasGemmEx(handle_for(gpu), CUBLAS_OP_T, CUBLAS_OP_N, factors.columns, factors.rows,
                          depth, factor(0), factors.q, type, depth, factors.p, type, depth,
                          factor(1), out, type, pitch, arithmetic_for(type), CUBLAS_GEMM_DEFAULT),
             "multiplying matrices");
}

}  // namespace kullback::cuda::pairs
