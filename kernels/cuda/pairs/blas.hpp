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

  /// Enqueues products[i * pitch + j] = p[i] . q[j]: doubles from doubles, floats from split
  /// halves, and halves from rough ones.
  void multiply(const device& gpu, operand_layout layout, const void* p, std::int64_t rows,
                const void* q, std::int64_t columns, void* products, std::int64_t pitch);

  /// How many roundings' worth of error each term of an exact product can take on.
  static double roundings(operand_layout layout);
  /// The most by which a rough product can fall short.
  static float slack(operand_layout layout);

 private:
  cublasContext* handle_ = nullptr;
};

}  // namespace kullback::cuda::pairs
