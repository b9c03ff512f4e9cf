#pragma once

#include <cuda_pipeline_primitives.h>

#include "kernels/cuda/loader/tile_shape.hpp"
#include "kernels/cuda/packing.hpp"
#include "kernels/math/scalar.hpp"

// A block copies its tile to shared memory in the order that it lies in global memory, so loads
// coalesce whatever the row length and strides. The copy is of the computed type T, whatever the
// stored one, and every later pass reads it.

namespace kullback::cuda {

/// The widest load: four floats or two doubles. Eight of them fill the banks of shared memory.
template <class T>
struct alignas(16) quad {
  static constexpr int size = 16 / sizeof(T);
  T values[size];
};

/// How a block's threads and shared memory are divided among rows.
struct tile_layout {
  int log2_group;  ///< Of the threads that share a row.
  int rows;
  int pitch;  ///< Values from row to row.

  template <class T>
  static tile_layout of(tile_shape<T> shape, int bins, bool by_column) {
    const unsigned group = shape.group(bins);
    // An odd number of quads starts any eight neighbouring rows in different banks.
    const int quads = ceil_div(bins, quad<T>::size) | (group < 8 || by_column ? 1 : 0);
    return {std::countr_zero(group), shape.rows(bins), quads * quad<T>::size};
  }

  /// The row of a group of threads. Eight threads read together, so where they span several groups,
  /// those take rows as far apart as a group is wide.
  __device__ int row_of(int group) const {
    const int spread = (group & 7) << math::min(log2_group, 3);
    return (group & ~7) | (spread & 7) | spread >> 3;
  }
  constexpr int values() const { return rows * pitch; }
};

/// How one input's tiles are copied.
struct copy_plan {
  enum kind { quads, dense_values, strided_values, columns };

  kind order;
  unsigned across;   ///< The threads side by side along a row, or for `columns` down a column.
  unsigned down;     ///< How many such lines the block's threads make.
  unsigned inverse;  ///< 2^31 / across, rounded up, to divide by.

  template <class T, class Stored>
  static copy_plan of(matrix_view<const Stored> view, tile_layout layout) {
    constexpr int width = quad<T>::size;
    const unsigned threads = layout.rows << layout.log2_group;
    const auto plan = [&](kind order, unsigned across) {
      return copy_plan{order, across, threads / across,
                       static_cast<unsigned>(ceil_div(1LL << 31, across))};
    };
    if (view.column_stride == 1 && view.row_stride % width == 0 &&
        reinterpret_cast<std::uintptr_t>(view.data) % sizeof(quad<T>) == 0 &&
        (layout.rows == 1 || view.columns % width == 0)) {
      // Unless eight threads always share a row, some take the padding, so that banks never clash.
      const unsigned run = view.columns % (8 * width) == 0 ? view.columns : layout.pitch;
      return plan(quads, layout.rows == 1 ? threads : std::min(run / width, threads));
    }
    if (layout.rows == 1) return plan(strided_values, threads);
    if (lies_by_column(view)) return plan(columns, std::min<unsigned>(layout.rows, threads / 8));
    if (view.column_stride == 1 && view.row_stride == view.columns)
      return plan(dense_values, view.columns);
    return plan(strided_values, std::min<unsigned>(view.columns, threads));
  }

  __device__ int line_of(unsigned index) const { return __umulhi(2 * index, inverse); }
};

template <int Width, class T, class Stored>
__device__ __forceinline__ void copy_values(T* target, const Stored* source) {
  if constexpr (std::is_same_v<T, Stored>) {
    __pipeline_memcpy_async(target, source, Width * sizeof(T));
  } else {
    for (int at = 0; at < Width; ++at) target[at] = static_cast<T>(source[at]);
  }
}

/// Turns an index into `count` values from `start`, a power of two, so that runs of indices begin
/// on a sector.
template <class T>
__device__ __forceinline__ int aligned(unsigned index, unsigned count, const T* start) {
  const auto skew = static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(start) % 32 / sizeof(T));
  return (index - skew) & (count - 1);
}

/// A thread keeps its place in the row and goes down the rows, so that each copy costs two
/// additions.
template <int Width, class T, class Stored>
__device__ __forceinline__ void copy_rows(T* target, matrix_view<const Stored> source,
                                          copy_plan plan, int pitch) {
  const int rows = source.rows, bins = source.columns, top = plan.line_of(threadIdx.x);
  if (top >= plan.down) return;
#pragma unroll 1
  for (int bin = (threadIdx.x - top * plan.across) * Width; bin < bins;
       bin += plan.across * Width) {
    const Stored* next = &source(top, bin);
#pragma unroll 1
    for (int row = top; row < rows; row += plan.down, next += plan.down * source.row_stride)
      copy_values<Width>(target + row * pitch + bin, next);
  }
}

/// Rows that follow one another but do not begin on quads.
template <class T, class Stored>
__device__ __forceinline__ void copy_dense(T* target, matrix_view<const Stored> source,
                                           copy_plan plan, int pitch) {
  const int count = static_cast<int>(source.rows) * plan.across, padding = pitch - plan.across;
#pragma unroll 2
  for (int index = aligned(threadIdx.x, blockDim.x, source.data); index < count;
       index += blockDim.x) {
    copy_values<1>(target + index + plan.line_of(index) * padding, source.data + index);
  }
}

/// A quad's worth of neighbouring threads share a row, and the rest go down the columns. A warp
/// thus reads whole sectors from a few columns, and writes each bank once.
template <class T, class Stored>
__device__ __forceinline__ void copy_columns(T* target, matrix_view<const Stored> source,
                                             copy_plan plan, tile_layout layout) {
  constexpr int width = quad<T>::size;
  const int rows = source.rows, bins = source.columns;
  const int first_bin = plan.line_of(threadIdx.x / width) * width + threadIdx.x % width;
  // `down` is a multiple of 8, so all of a thread's columns begin alike within a sector.
  const Stored* const column = &source(0, first_bin);
#pragma unroll 1
  for (int place = threadIdx.x / width & (plan.across - 1); place < layout.rows;
       place += plan.across) {
    const int row = aligned(place, layout.rows, column);
    const Stored* next = column + row * source.row_stride;
#pragma unroll 1
    for (int bin = row < rows ? first_bin : bins; bin < bins;
         bin += plan.down, next += plan.down * source.column_stride) {
      copy_values<1>(target + row * layout.pitch + bin, next);
    }
  }
}

template <class T, class Stored>
__device__ __forceinline__ void copy_one_row(T* target, vector_view<const Stored> source,
                                             copy_plan plan) {
  constexpr int width = quad<T>::size;
  const int bins = source.size, in_quads = plan.order == copy_plan::quads ? bins & -width : 0;
#pragma unroll 1
  for (int bin = threadIdx.x * width; bin < in_quads; bin += blockDim.x * width)
    copy_values<width>(target + bin, source.data + bin);
#pragma unroll 1
  for (int bin = in_quads + aligned(threadIdx.x, blockDim.x, source.data); bin < bins;
       bin += blockDim.x) {
    copy_values<1>(target + bin, &source[bin]);
  }
}

/// Starts copying a tile. `await_tiles` completes it.
template <class T, class Stored>
__device__ __forceinline__ void stage(T* target, matrix_view<const Stored> source, copy_plan plan,
                                      tile_layout layout) {
  if (layout.rows == 1) {
    copy_one_row(target, source.row(0), plan);
  } else if (plan.order == copy_plan::quads) {
    source.column_stride = 1;  // It is already, but now the compiler knows.
    copy_rows<quad<T>::size>(target, source, plan, layout.pitch);
  } else if (plan.order == copy_plan::dense_values) {
    copy_dense(target, source, plan, layout.pitch);
  } else if (plan.order == copy_plan::columns) {
    copy_columns(target, source, plan, layout);
  } else {
    copy_rows<1>(target, source, plan, layout.pitch);
  }
}

__device__ __forceinline__ void await_tiles() {
  __pipeline_commit();
  __pipeline_wait_prior(0);
  __syncthreads();
}

}  // namespace kullback::cuda
