#pragma once

#include <cuda_runtime_api.h>

#include "tests/pairs/rows.hpp"

namespace kullback::testing {

inline void succeed(cudaError_t status) {
  ASSERT_EQ(status, cudaSuccess) << cudaGetErrorString(status);
}

/// A copy of a matrix on the first GPU.
template <class T>
class resident {
 public:
  explicit resident(matrix<T> host) : host_(std::move(host)) {
    void* memory = nullptr;
    succeed(cudaMalloc(&memory, bytes()));
    data_.reset(static_cast<T*>(memory), cudaFree);
    succeed(cudaMemcpy(memory, host_.values.data(), bytes(), cudaMemcpyHostToDevice));
  }

  std::size_t bytes() const { return host_.values.size() * sizeof(T); }
  matrix_view<T> view() const {
    return {data_.get(), host_.rows, host_.columns, host_.columns, 1, 0};
  }
  const matrix<T>& fetch() {
    succeed(cudaMemcpy(host_.values.data(), data_.get(), bytes(), cudaMemcpyDeviceToHost));
    return host_;
  }

 private:
  matrix<T> host_;
  std::shared_ptr<T> data_;
};

/// The same memory, read backwards and by columns.
template <class T>
matrix_view<T> turned(matrix_view<T> all) {
  return {all.data + all.rows * all.columns - 1, all.rows, all.columns, -1, -all.rows, all.device};
}

}  // namespace kullback::testing
