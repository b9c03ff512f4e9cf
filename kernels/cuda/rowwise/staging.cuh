#pragma once

#include <cuda_pipeline_primitives.h>

#include <bit>

#include "kernels/cuda/rowwise/launch.hpp"

// A block copies its tile to shared memory in the order that it lies in global memory, so loads
// coalesce whatever the row length and strides. Every later pass reads the copy.

namespace kullback::cuda::rowwise {

/// The widest load: four floats or two doubles.
template <class T>
struct alignas(16) quad {
  static constexpr int size = 16 / sizeof(T);
  T values[size];
};

/// How a block's threads and shared memory are divided among rows.
struct tile_layout {
  int log2_group;  ///< Of the threads that share a row.
  int pitch;       ///< Values from row to row.

  template <class T>
  static tile_layout of(int bins) {
    const unsigned threads =
        std::bit_ceil<unsigned>(ceil_div(bins, tile_values<T> / block_threads));
    // With an odd number of quads a thread, the rows that share a load fall in different banks.
    const int quads = ceil_div(bins, threads * quad<T>::size) | (threads < 8 ? 1 : 0);
    // Wider groups read without conflicts anyway; one quad more spreads a column over the banks.
    const int pitch = (quads * threads + (threads < 8 ? 0 : 1)) * quad<T>::size;
    return {std::countr_zero(threads), pitch};
  }

  constexpr int rows() const { return block_threads >> log2_group; }
  constexpr int values() const { return rows() * pitch; }
};

/// How one input's tiles are copied.
struct copy_plan {
  bool by_quads;
  bool by_column;
  unsigned run;      ///< The copies in a row, or in a column.
  unsigned inverse;  ///< 2^31 / run, rounded up, to divide by.

  template <class T>
  static copy_plan of(matrix_view<const T> view, tile_layout layout) {
    constexpr int width = quad<T>::size;
    const bool one_row = layout.rows() == 1;
    const bool by_quads = view.column_stride == 1 && view.row_stride % width == 0 &&
                          reinterpret_cast<std::uintptr_t>(view.data) % sizeof(quad<T>) == 0 &&
                          (one_row || view.columns % width == 0);
    const bool by_column = !by_quads && view.row_stride != 0 &&
                           std::abs(view.row_stride) < std::abs(view.column_stride);
    const unsigned run =
        by_column || one_row ? layout.rows() : view.columns / (by_quads ? width : 1);
    return {by_quads, by_column, run, static_cast<unsigned>(ceil_div(1LL << 31, run))};
  }
};

template <int Width, class T>
__device__ __forceinline__ void copy_values(T* target, const T* source) {
  __pipeline_memcpy_async(target, source, Width * sizeof(T));
}

/// The first of the values from `start` that this thread copies, turned so that each warp's load
/// begins on a sector.
template <class T>
__device__ __forceinline__ unsigned first_aligned_index(const T* start) {
  const auto skew = static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(start) % 32 / sizeof(T));
  return (threadIdx.x - skew) % block_threads;
}

template <class T>
__device__ __forceinline__ void copy_rows(T* target, matrix_view<const T> source, copy_plan plan,
                                          int pitch) {
  constexpr int width = quad<T>::size;
  const int rows = source.rows;
  const unsigned count = plan.run * (plan.by_column ? static_cast<int>(source.columns) : rows);
  const auto for_each = [&](unsigned first, auto copy) {
#pragma unroll 2
    for (unsigned index = first; index < count; index += block_threads) {
      const int outer = __umulhi(2 * index, plan.inverse);
      copy(index, outer, static_cast<int>(index - outer * plan.run));
    }
  };
  if (plan.by_quads) {
    for_each(threadIdx.x, [&](unsigned, int row, int place) {
      copy_values<width>(target + row * pitch + place * width,
                         source.data + row * source.row_stride + place * width);
    });
  } else if (source.column_stride == 1 && source.row_stride == source.columns) {
    for_each(first_aligned_index(source.data), [&](unsigned index, int row, int bin) {
      copy_values<1>(target + row * pitch + bin, source.data + index);
    });
  } else {
    for_each(threadIdx.x, [&](unsigned, int outer, int inner) {
      const int row = plan.by_column ? inner : outer, bin = plan.by_column ? outer : inner;
      if (row < rows) copy_values<1>(target + row * pitch + bin, &source(row, bin));
    });
  }
}

/// Starts copying a tile. `await_tiles` completes it.
template <class T>
__device__ __forceinline__ void stage(T* target, matrix_view<const T> source, copy_plan plan,
                                      tile_layout layout) {
  constexpr int width = quad<T>::size;
  if (layout.rows() > 1) return copy_rows(target, source, plan, layout.pitch);
  const int bins = source.columns, in_quads = plan.by_quads ? bins & -width : 0;
#pragma unroll 1
  for (int bin = threadIdx.x * width; bin < in_quads; bin += block_threads * width) {
    copy_values<width>(target + bin, source.data + bin);
  }
#pragma unroll 1
  for (int bin = in_quads + first_aligned_index(source.data); bin < bins; bin += block_threads) {
    copy_values<1>(target + bin, &source(0, bin));
  }
}

__device__ __forceinline__ void await_tiles() {
  __pipeline_commit();
  __pipeline_wait_prior(0);
  __syncthreads();
}

}  // namespace kullback::cuda::rowwise
