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

  /// Some rows of p and of q, as `layout` has them.
  struct operands {
    operand_layout layout;
    const std::byte* p;
    std::int64_t rows;
    const std::byte* q;
    std::int64_t columns;
  };

  /// Each enqueues out[i * pitch + j] = p[i] . q[j]. Split floats need room for `layout.planes()`,
  /// and set how many hold the result.
  void multiply(const device& gpu, const operands& factors, product_block<float>& out);
  void multiply(const device& gpu, const operands& factors, product_block<double> out);
  void multiply_roughly(const device& gpu, const operands& factors, void* out, std::int64_t pitch);

  /// How many roundings' worth of error each term of an exact product can take on, in whatever
  /// order cuBLAS adds.
  static double roundings(operand_layout layout);
  /// The most by which a rough product can fall short.
  static float slack(operand_layout layout);

 private:
  cublasContext* handle_for(const device& gpu);

  cublasContext* handle_ = nullptr;
};

}  // namespace kullback::cuda::pairs
