#include <cstring>
#include <vector>

#include "kernels/cpu/simd/kernels.hpp"
#include "kernels/cpu/threads.hpp"
#include "kernels/math/simd.hpp"
#include "kullback/view.hpp"

namespace kullback::cpu::KULLBACK_ISA {
namespace {

/// Keeps the compiler from dropping the work behind a value.
template <class T>
void keep(T value) {
  [[maybe_unused]] volatile T kept = value;
}

class cpu_hardware final : public hardware_probe {
 public:
  explicit cpu_hardware(const context_options& options) : options_(options) {}

  hardware_limits measure() override {
    return {read_rate(), arithmetic_rate<float>(), arithmetic_rate<double>()};
  }
  int ordinal() const override { return host_memory; }
  std::shared_ptr<void> allocate(std::size_t bytes) override {
    return std::make_shared<double[]>(bytes / sizeof(double) + 1);
  }
  void copy(void* target, const void* source, std::size_t bytes) override {
    std::memcpy(target, source, bytes);
  }

 private:
  /// Four streams at once, which a core's prefetchers serve faster than one.
  double read_rate() const {
    using vector = math::pack<float>;
    constexpr std::int64_t pieces = 128, streams = 4, stream = 1 << 18;
    const std::vector<float> memory(pieces * streams * stream, 1);
    return best_rate([&](std::int64_t repeats) {
      parallel_for(options_, repeats * pieces, [&](std::int64_t task, int) {
        const float* piece = &memory[task % pieces * streams * stream];
        vector sum = 0;
        for (const float* at = piece; at < piece + stream; at += vector::lanes) {
          sum += (vector::load(at) + vector::load(at + stream)) +
                 (vector::load(at + 2 * stream) + vector::load(at + 3 * stream));
        }
        keep(sum_of_lanes(sum));
      });
      return static_cast<double>(repeats * memory.size() * sizeof(float));
    });
  }

  template <class T>
  double arithmetic_rate() const {
    using vector = math::pack<T>;
    constexpr int chains = 12, steps = 20'000;
    const std::int64_t threads = thread_count(options_);
    return best_rate([&](std::int64_t repeats) {
      parallel_for(options_, repeats * threads, [&](std::int64_t task, int) {
        vector values[chains], total = 0;
        for (int i = 0; i < chains; ++i) values[i] = task + i;
        for (int step = 0; step < steps; ++step) {
#pragma GCC unroll 12
          for (vector& value : values) value = mul_add(value, 0.5, 1);
        }
        for (const vector value : values) total += value;
        keep(sum_of_lanes(total));
      });
      return 2. * chains * steps * vector::lanes * static_cast<double>(repeats * threads);
    });
  }

  const context_options& options_;
};

}  // namespace

std::unique_ptr<hardware_probe> make_hardware_probe(const context_options& options) {
  return std::make_unique<cpu_hardware>(options);
}

}  // namespace kullback::cpu::KULLBACK_ISA
