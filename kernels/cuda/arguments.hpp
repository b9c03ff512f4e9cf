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
void check_location(std::string_view name, const T* data, int claimed,
                    std::size_t element_bytes = alignof(T)) {
  if (claimed == host_memory) return;
  if (reinterpret_cast<std::uintptr_t>(data) % element_bytes != 0) {
    throw invalid_input(std::string(name) + " is not aligned to its elements of " +
                        std::to_string(element_bytes) + " bytes");
  }
  cudaPointerAttributes found{};
  check(cudaPointerGetAttributes(&found, data), "locating an argument");
  if (found.type == cudaMemoryTypeUnregistered ||
      (found.type == cudaMemoryTypeDevice && found.device != claimed)) {
    throw invalid_input(std::string(name) + " is said to be on cuda:" + std::to_string(claimed) +
                        ", but its memory is not");
  }
}

inline void check_location(std::string_view name, const any_input& view) {
  if (view.data != nullptr) check_location(name, view.data, view.device, size_of(view.type));
}

/// Throws the error for a row that a kernel found bad, fetching the row if it is on the device.
[[noreturn]] inline void refuse_row(const device& gpu, buffer& scratch, std::string_view name,
                                    const any_input& input, std::int64_t row, row_format format) {
  any_input values = input.slice(row, 1);
  const std::int64_t bins = input.device == host_memory ? 0 : input.columns;
  const std::int64_t size = size_of(input.type), step = 1 << 20;
  std::vector<char> fetched(bins * size);
  for (std::int64_t bin = 0; bin < bins; bin += step) {
    const std::int64_t count = std::min(step, bins - bin);
    char* gathered = scratch.reserve<char>(count * size);
    pack_rows(gpu, values.block(0, 1, bin, count), gathered, count);
    gpu.copy(&fetched[bin * size], gathered, count * size);
    gpu.synchronize();
  }
  if (bins > 0) values = {input.type, fetched.data(), matrix_view<char>{{}, 1, bins}};
  check_row(name, row, values, format);
  refuse_changing_input();
}

}  // namespace kullback::cuda
