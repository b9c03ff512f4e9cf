#include "kernels/cuda/models/reductions.hpp"

#include <thrust/iterator/constant_iterator.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <cub/device/device_radix_sort.cuh>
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
    return {values[at], first_index + at % width};
  }
};

struct better {
  __host__ __device__ best_candidate operator()(best_candidate a, const best_candidate& b) const {
    a.merge(b);
    return a;
  }
};

/// CUB gives each row a block, which a row shorter than this would leave mostly idle.
constexpr std::int64_t widest_serial_row = 32;

/// Mapping: a thread per row of `width` candidates.
template <class Candidates>
__global__ void merge_kernel(Candidates candidates, std::int64_t rows, int width,
                             best_candidate* best) {
  const std::int64_t row = thread_index();
  if (row >= rows) return;
  best_candidate least = best[row];
  for (int i = 0; i < width; ++i) least.merge(candidates[row * width + i]);
  best[row] = least;
}

template <class Candidates>
void merge_rows(const device& gpu, Candidates candidates, std::int64_t rows, std::int64_t width,
                best_candidate* best) {
  merge_kernel<<<blocks_for(gpu, rows), block_threads(gpu), 0, gpu.stream()>>>(
      candidates, rows, static_cast<int>(width), best);
  check_launch("merging the best candidates");
}

}  // namespace

template <class Algorithm>
void reductions::run(const char* action, Algorithm algorithm) {
  std::size_t bytes = 0;
  check(algorithm(nullptr, bytes), action);
  check(algorithm(workspace_.reserve<char>(bytes), bytes), action);
}

void reductions::sum_rows(const double* values, std::int64_t rows, std::int64_t width,
                          double* out) {
  const auto starts = row_starts(width);
  run("adding partial sums", [&](void* workspace, std::size_t& bytes) {
    return cub::DeviceSegmentedReduce::Sum(workspace, bytes, values, out, rows, starts, starts + 1,
                                           gpu_.stream());
  });
}

void reductions::merge_minima(const double* values, std::int64_t rows, std::int64_t width,
                              std::int64_t first_index, best_candidate* best) {
  const auto candidates =
      thrust::make_transform_iterator(thrust::counting_iterator<int>(0),
                                      indexed_value{values, static_cast<int>(width), first_index});
  if (width <= widest_serial_row) return merge_rows(gpu_, candidates, rows, width, best);

  auto* found = minima_.reserve<best_candidate>(rows);
  const auto starts = row_starts(width);
  // A segmented reduction gives each row one block, which would leave a single row on one.
  run("finding the best candidate", [&](void* workspace, std::size_t& bytes) {
    return rows == 1 ? cub::DeviceReduce::Reduce(workspace, bytes, candidates, found,
                                                 static_cast<int>(width), better{},
                                                 best_candidate{}, gpu_.stream())
                     : cub::DeviceSegmentedReduce::Reduce(workspace, bytes, candidates, found, rows,
                                                          starts, starts + 1, better{},
                                                          best_candidate{}, gpu_.stream());
  });
  merge_rows(gpu_, found, rows, 1, best);
}

tabulation reductions::tabulate(std::span<const double> observations) {
  const std::int64_t count = std::ssize(observations);
  double* values = unsorted_.upload(gpu_, observations);
  auto* sorted = sorted_.reserve<double>(count);
  auto* counts = counts_.reserve<double>(count);
  auto* distinct = distinct_.reserve<std::int64_t>(1);
  run("sorting observations", [&](void* workspace, std::size_t& bytes) {
    return cub::DeviceRadixSort::SortKeys(workspace, bytes, values, sorted, count, 0, 64,
                                          gpu_.stream());
  });
  run("counting observations", [&](void* workspace, std::size_t& bytes) {
    return cub::DeviceReduce::ReduceByKey(workspace, bytes, sorted, values,
                                          thrust::constant_iterator<double>(1), counts, distinct,
                                          ::cuda::std::plus<>(), count, gpu_.stream());
  });

  std::int64_t size = 0;
  gpu_.copy(&size, distinct, 1);
  gpu_.synchronize();
  tabulation table{large_vector<double>(size), large_vector<double>(size)};
  gpu_.copy(table.values.data(), values, size);
  gpu_.copy(table.counts.data(), counts, size);
  gpu_.synchronize();
  return table;
}

}  // namespace kullback::cuda
