#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "kernels/bad_input.hpp"
#include "kernels/cuda/packing.hpp"

// Errors in arguments that only the CUDA back end can find.

namespace kullback::cuda {

/// A kernel that followed a pointer to other memory, or a misaligned one, would ruin the process's
/// CUDA context.
template <class T>
void check_location(std::string_view name, const T* data, int claimed) {
  if (claimed == host_memory) return;
  if (reinterpret_cast<std::uintptr_t>(data) % alignof(T) != 0) {
    throw invalid_input(std::string(name) + " is not aligned to its elements of " +
                        std::to_string(sizeof(T)) + " bytes");
  }
  cudaPointerAttributes found{};
  check(cudaPointerGetAttributes(&found, data), "locating an argument");
  if (found.type == cudaMemoryTypeUnregistered ||
      (found.type == cudaMemoryTypeDevice && found.device != claimed)) {
    throw invalid_input(std::string(name) + " is said to be on cuda:" + std::to_string(claimed) +
                        ", but its memory is not");
  }
}

/// Throws the error for a row that a kernel found bad, fetching the row if it is on the device.
template <class T>
[[noreturn]] void refuse_row(const device& gpu, buffer& scratch, std::string_view name,
                             matrix_view<const T> input, std::int64_t row, row_format format) {
  vector_view<const T> values = input.row(row);
  std::vector<T> fetched(values.device == host_memory ? 0 : values.size);
  constexpr std::int64_t step = 1 << 20;
  for (std::int64_t bin = 0; bin < std::ssize(fetched); bin += step) {
    const std::int64_t count = std::min(step, values.size - bin);
    T* gathered = scratch.reserve<T>(count);
    pack_rows<T>(gpu, {&values[bin], 1, count, 0, values.stride}, gathered, count);
    gpu.copy(&fetched[bin], gathered, count);
    gpu.synchronize();
  }
  check_row<T>(name, row,
               fetched.empty() ? values : vector_view<const T>{fetched.data(), values.size},
               format);
  refuse_changing_input();
}

}  // namespace kullback::cuda
