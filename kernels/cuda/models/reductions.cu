#include "kernels/cuda/models/reductions.hpp"

#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <cub/device/device_reduce.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <cuda/std/functional>

#include "kernels/cuda/models/scoring.hpp"

namespace kullback::cuda {
namespace {

struct row_start {
  int width;
  __host__ __device__ int operator()(int row) const { return row * width; }
};

// A tile has far fewer than 2^31 values.
auto row_starts(std::int64_t width) {
  return thrust::make_transform_iterator(thrust::counting_iterator<int>(0),
                                         row_start{static_cast<int>(width)});
}

struct indexed_value {
  const double* values;
  int width;
  std::int64_t first_index;
  __host__ __device__ best_candidate operator()(int at) const {
    // NaN, of a data set with no cells, would not be ordered.
    return {fmin(values[at], HUGE_VAL), first_index + at % width};
  }
};

struct better {
  __host__ __device__ best_candidate operator()(best_candidate a, const best_candidate& b) const {
    a.merge(b);
    return a;
  }
};

struct report_on_value {
  const double* values;
  std::int64_t size;
  family_traits::parameter parameter;
  __host__ __device__ list_report operator()(std::int64_t at) const {
    const double value = values[at];
    return {{value, value}, accepts(parameter, value) ? size : at, value};
  }
};

struct merged_reports {
  __host__ __device__ list_report operator()(const list_report& a, const list_report& b) const {
    list_report both = a.first_refused < b.first_refused ? a : b;
    both.extent = {fmin(a.extent.lower, b.extent.lower), fmax(a.extent.upper, b.extent.upper)};
    return both;
  }
};

/// CUB gives each row a block, which a row shorter than this would leave mostly idle.
constexpr std::int64_t widest_serial_row = 32;

/// Mapping: a thread per row of `width` candidates.
template <class Candidates>
__global__ void merge_kernel(Candidates candidates, std::int64_t rows, int width, bool afresh,
                             best_candidate* best) {
  const std::int64_t row = thread_index();
  if (row >= rows) return;
  best_candidate least = afresh ? best_candidate{} : best[row];
  for (int i = 0; i < width; ++i) least.merge(candidates[row * width + i]);
  best[row] = least;
}

template <class Candidates>
void merge_rows(const device& gpu, Candidates candidates, std::int64_t rows, std::int64_t width,
                bool afresh, best_candidate* best) {
  merge_kernel<<<blocks_for(gpu, rows), block_threads(gpu), 0, gpu.stream()>>>(
      candidates, rows, static_cast<int>(width), afresh, best);
  check_launch("merging the best candidates");
}

}  // namespace

void reductions::sum_rows(const double* values, std::int64_t rows, std::int64_t width,
                          double* out) {
  const auto starts = row_starts(width);
  run_cub(workspace_, "adding partial sums", [&](void* workspace, std::size_t& bytes) {
    return cub::DeviceSegmentedReduce::Sum(workspace, bytes, values, out, rows, starts, starts + 1,
                                           gpu_.stream());
  });
}

void reductions::merge_minima(const double* values, std::int64_t rows, std::int64_t width,
                              std::int64_t first_index, bool afresh, best_candidate* best) {
  const auto candidates =
      thrust::make_transform_iterator(thrust::counting_iterator<int>(0),
                                      indexed_value{values, static_cast<int>(width), first_index});
  if (width <= widest_serial_row) return merge_rows(gpu_, candidates, rows, width, afresh, best);

  auto* found = minima_.reserve<best_candidate>(rows);
  const auto starts = row_starts(width);
  // A segmented reduction gives each row one block, which would leave a single row on one.
  run_cub(workspace_, "finding the best candidate", [&](void* workspace, std::size_t& bytes) {
    return rows == 1 ? cub::DeviceReduce::Reduce(workspace, bytes, candidates, found,
                                                 static_cast<int>(width), better{},
                                                 best_candidate{}, gpu_.stream())
                     : cub::DeviceSegmentedReduce::Reduce(workspace, bytes, candidates, found, rows,
                                                          starts, starts + 1, better{},
                                                          best_candidate{}, gpu_.stream());
  });
  merge_rows(gpu_, found, rows, 1, afresh, best);
}

list_report reductions::inspect(std::span<const double> list,
                                const family_traits::parameter& parameter) {
  const std::int64_t size = std::ssize(list);
  const auto reports = thrust::make_transform_iterator(
      thrust::counting_iterator<std::int64_t>(0), report_on_value{list.data(), size, parameter});
  list_report report{{math::infinity, -math::infinity}, size};
  auto* found = minima_.reserve<list_report>(1);
  run_cub(workspace_, "checking the candidates", [&](void* workspace, std::size_t& bytes) {
    return cub::DeviceReduce::Reduce(workspace, bytes, reports, found, size, merged_reports{},
                                     report, gpu_.stream());
  });
  gpu_.copy(&report, found, 1);
  gpu_.synchronize();
  return report;
}

}  // namespace kullback::cuda
