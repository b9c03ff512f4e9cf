#pragma once

#include "kernels/cuda/pairs/launch.hpp"

struct cublasContext;

namespace kullback::cuda::pairs {

/// cuBLAS, started on first use.
class blas {
 public:
  blas() = default;
  blas(const blas&) = delete;
  blas& operator=(const blas&) = delete;
  ~blas();

  /// Enqueues out[i * pitch + j] = p[i] . q[j], for doubles or rough halves, in their own type.
  void multiply(const device& gpu, const operands& factors, void* out, std::int64_t pitch);

 private:
  cublasContext* handle_for(const device& gpu);

  cublasContext* handle_ = nullptr;
};

}  // namespace kullback::cuda::pairs
