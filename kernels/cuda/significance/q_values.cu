// The p-value of rank r among n has the q-value min(p n / r) over the ranks from r up.

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

#include "kernels/cuda/significance/launch.hpp"
#include "kernels/cuda/threads.cuh"
#include "kernels/math/partition_point.hpp"
#include "support/rounding.hpp"

namespace kullback::cuda {
namespace {

constexpr int block_size = 256;

template <class Body>
__global__ void each_kernel(std::int64_t size, Body body) {
  if (thread_index() < size) body(thread_index());
}

template <class Body>
void for_each_index(const device& gpu, std::int64_t size, Body body) {
  const auto blocks = static_cast<unsigned>(ceil_div(size, block_size));
  each_kernel<<<blocks, block_size, 0, gpu.stream()>>>(size, body);
  check_launch("adjusting p-values");
}

struct lesser {
  __device__ double operator()(double a, double b) const { return fmin(a, b); }
};

}  // namespace

void launch_q_values(const device& gpu, vector_view<const double> p_values, vector_view<double> out,
                     buffer& scratch, unsigned long long* lowest_bad) {
  const std::int64_t size = p_values.size, pitch = round_up(size, 32);
  double *adjusted = nullptr, *falling = nullptr;
  const auto sort = [&](void* workspace, std::size_t bytes) {
    check(cub::DeviceRadixSort::SortKeysDescending(workspace, bytes, adjusted, falling, size, 0, 64,
                                                   gpu.stream()),
          "sorting p-values");
    return bytes;
  };
  const auto scan = [&](void* workspace, std::size_t bytes) {
    check(cub::DeviceScan::InclusiveScan(workspace, bytes, adjusted, adjusted, lesser(), size,
                                         gpu.stream()),
          "adjusting p-values");
    return bytes;
  };
  const std::size_t bytes = std::max(sort(nullptr, 0), scan(nullptr, 0));
  adjusted = scratch.reserve<double>(2 * pitch + ceil_div(bytes, sizeof(double)));
  falling = adjusted + pitch;

  for_each_index(gpu, size, [=] __device__(std::int64_t at) {
    adjusted[at] = p_values[at];
    if (!(p_values[at] >= 0 && p_values[at] <= 1)) atomicMin(lowest_bad, at);
  });
  sort(falling + pitch, bytes);
  for_each_index(gpu, size, [=] __device__(std::int64_t at) {
    adjusted[at] = falling[at] * (static_cast<double>(size) / static_cast<double>(size - at));
  });
  scan(falling + pitch, bytes);
  // Finding each value again costs less than sorting an index along with it.
  for_each_index(gpu, size, [=] __device__(std::int64_t at) {
    const double own = p_values[at];
    out[at] = adjusted[math::partition_point(
        size - 1, [&](std::int64_t place) { return falling[place] > own; })];
  });
}

}  // namespace kullback::cuda
