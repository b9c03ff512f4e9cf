// Compares histograms in the program's own device memory, on its own stream.
// Exits with 1 unless the answers are the known ones, and with 77 if there is no GPU.
#include <cuda_runtime.h>

#include <array>
#include <cmath>
#include <iostream>
#include <kullback/kullback.hpp>
#include <memory>
#include <stdexcept>

namespace {

constexpr int gpu = 0;

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

auto device_floats(std::size_t count) {
  float* data = nullptr;
  check(cudaMalloc(&data, count * sizeof(float)));
  return std::unique_ptr<float, decltype(&cudaFree)>(data, cudaFree);
}

auto new_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return std::unique_ptr<CUstream_st, decltype(&cudaStreamDestroy)>(stream, cudaStreamDestroy);
}

}  // namespace

int main() try {
  kullback::context context("cuda:0");
  check(cudaSetDevice(gpu));
  const auto stream = new_stream();
  context.options().stream = stream.get();

  const std::array<float, 6> rows{10, 40, 50, 80, 15, 5};
  std::array<float, 4> bits{};
  const auto input = device_floats(rows.size()), output = device_floats(bits.size());
  check(
      cudaMemcpyAsync(input.get(), rows.data(), sizeof rows, cudaMemcpyHostToDevice, stream.get()));

  // No synchronisation is needed: the call follows the copy on the stream.
  const kullback::matrix_view<const float> p{
      .data = input.get(), .rows = 2, .columns = 3, .device = gpu};
  kullback::pairwise(context, p, p, {.data = output.get(), .rows = 2, .columns = 2, .device = gpu},
                     {.base = 2});

  // The work has finished when the call returns, so any stream may read the result.
  check(cudaMemcpy(bits.data(), output.get(), sizeof bits, cudaMemcpyDeviceToHost));
  std::cout << "KL " << bits[1] << " bits, and " << bits[2] << " reversed, on "
            << context.last_device() << '\n';

  return std::abs(bits[1] - 1.926979) < 2e-4 && std::abs(bits[2] - 2.021648) < 2e-4 ? 0 : 1;
} catch (const kullback::device_unavailable& error) {
  std::cerr << error.what() << '\n';
  return 77;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
