#include "kernels/cuda/kernels.hpp"

namespace kullback::cuda {
namespace {

constexpr int block_threads = 256, blocks_per_multiprocessor = 4, chains = 8, steps_per_repeat = 16;

/// Independent chains of multiply-adds, enough in each thread to hide their latency.
template <class T>
__global__ void __launch_bounds__(block_threads)
    multiply_add_kernel(std::int64_t repeats, T factor, T* out) {
  T values[chains], total = 0;
  for (int i = 0; i < chains; ++i) values[i] = static_cast<T>(threadIdx.x + i);
  for (std::int64_t repeat = 0; repeat < repeats; ++repeat) {
#pragma unroll
    for (int step = 0; step < steps_per_repeat; ++step) {
      for (T& value : values) value = fma(value, factor, factor);
    }
  }
  for (const T value : values) total += value;
  out[blockIdx.x * block_threads + threadIdx.x] = total;
}

class cuda_hardware final : public hardware_probe {
 public:
  explicit cuda_hardware(std::shared_ptr<device> gpu) : gpu_(std::move(gpu)) {}

  hardware_limits measure() override {
    const device_scope scope(ordinal());
    return {copy_rate(), arithmetic_rate<float>(), arithmetic_rate<double>()};
  }
  int ordinal() const override { return gpu_->ordinal(); }

  std::shared_ptr<void> allocate(std::size_t bytes) override {
    const device_scope scope(ordinal());
    const auto memory = std::make_shared<buffer>();
    return {memory, memory->reserve<char>(static_cast<std::int64_t>(bytes))};
  }
  void copy(void* target, const void* source, std::size_t bytes) override {
    const device_scope scope(ordinal());
    gpu_->copy(static_cast<char*>(target), static_cast<const char*>(source),
               static_cast<std::int64_t>(bytes));
    gpu_->synchronize();
  }

 private:
  double copy_rate() const {
    constexpr std::int64_t bytes = 1 << 28;  // Several times any card's cache.
    buffer memory;
    char* source = memory.reserve<char>(2 * bytes);
    gpu_->fill(source, 1, bytes);
    return best_rate([&](std::int64_t repeats) {
      for (std::int64_t repeat = 0; repeat < repeats; ++repeat)
        gpu_->copy(source + bytes, source, bytes);
      gpu_->synchronize();
      return 2. * static_cast<double>(bytes * repeats);
    });
  }

  template <class T>
  double arithmetic_rate() const {
    const int blocks = blocks_per_multiprocessor * gpu_->multiprocessors();
    buffer memory;
    T* out = memory.reserve<T>(blocks * block_threads);
    return best_rate([&](std::int64_t repeats) {
      multiply_add_kernel<<<blocks, block_threads, 0, gpu_->stream()>>>(repeats, T(0.5), out);
      check_launch("measuring arithmetic");
      gpu_->synchronize();
      return 2. * chains * steps_per_repeat * block_threads * blocks * static_cast<double>(repeats);
    });
  }

  std::shared_ptr<device> gpu_;
};

}  // namespace

cudaError_t try_to_load_kernels() {
  cudaFuncAttributes unused{};
  return cudaFuncGetAttributes(&unused, multiply_add_kernel<float>);
}

std::unique_ptr<hardware_probe> make_hardware_probe(std::shared_ptr<device> gpu) {
  return std::make_unique<cuda_hardware>(std::move(gpu));
}

}  // namespace kullback::cuda
