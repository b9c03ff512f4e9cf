#pragma once

#include "kernels/cuda/group.cuh"
#include "kernels/cuda/loader/tile_shape.hpp"
#include "kernels/elements.hpp"

// A tile is copied to shared memory, where every later pass reads it. Contiguous values go 16
// aligned bytes at a time, and so land as far from a multiple of 16 as they lay. Threads then take
// them one by one, so neither the speed of the copy nor the order of a sum depends on alignment.

namespace kullback::cuda {

inline constexpr int piece_bytes = 16;

__device__ __forceinline__ char* dynamic_shared_memory() {
  extern __shared__ uint4 shared_pieces[];
  return reinterpret_cast<char*>(shared_pieces);
}

__device__ __forceinline__ unsigned skew_of(const void* address) {
  return static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(address)) % piece_bytes;
}

/// Starts copying the first bytes of an aligned piece.
__device__ __forceinline__ void copy_piece(unsigned target, const char* source, int bytes) {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(target), "l"(source),
               "r"(bytes)
               : "memory");
#else
  char* const piece = static_cast<char*>(__cvta_shared_to_generic(target));
  if (bytes == piece_bytes)
    *reinterpret_cast<uint4*>(piece) = *reinterpret_cast<const uint4*>(source);
  for (int byte = 0; byte < bytes % piece_bytes; ++byte) piece[byte] = source[byte];
#endif
}

/// Starts copying bytes to memory + skew_of(source), shared among `copiers` threads, of which this
/// is number `rank`. There must be some. It reads from the start of the first piece, and nothing
/// beyond the last byte.
__device__ __forceinline__ void copy_span(char* memory, const char* source, int bytes, int rank,
                                          int copiers) {
  const int step = copiers * piece_bytes;
  // Neighbours take the two halves of a sector.
  const int half = static_cast<int>(reinterpret_cast<std::uintptr_t>(source)) & piece_bytes;
  const int first = (rank * piece_bytes - half) & (step - 1);
  int left = skew_of(source) + bytes - first;
  unsigned target = static_cast<unsigned>(__cvta_generic_to_shared(memory)) + first;
  source += first - static_cast<int>(skew_of(source));
  const auto copy = [&]<int Pieces>(std::integral_constant<int, Pieces>) {
#pragma unroll 1
    for (; left >= (Pieces - 1) * step + piece_bytes; left -= Pieces * step) {
#pragma unroll
      for (int k = 0; k < Pieces; ++k, target += step, source += step)
        copy_piece(target, source, piece_bytes);
    }
  };
  copy(std::integral_constant<int, 4>());
  copy(std::integral_constant<int, 1>());
  if (left > 0) copy_piece(target, source, left);
}

/// Completes the copies of a tile.
template <class Group>
__device__ __forceinline__ void await_copies(const Group& threads) {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
  threads.synchronize();
}

/// How one input's tiles are copied.
struct copy_plan {
  enum kind {
    one_span,  ///< Rows that follow one another, or a single one.
    row_spans,
    gathered,  ///< Any other type or strides: each thread converts its own values.
  };

  kind order;
  int pitch;         ///< Values from row to row.
  int bytes;         ///< Of a tile in shared memory.
  int log2_copiers;  ///< Of a row's span.
  bool aligned;      ///< Each row starts on a piece.

  /// For rows, or chunks, of this many bins, each of which so many threads share.
  template <class T>
  static copy_plan of(const any_input& view, int bins, int sharers, const tuning& tuned) {
    constexpr int piece = piece_bytes / sizeof(T);
    const int rows = std::max(1, 32 / sharers);
    if (view.type != element_of<T>() || view.column_stride != 1) {
      const int pitch = rows == 1 ? bins : (ceil_div(bins, sharers) | 1) * sharers;
      return {gathered, pitch, static_cast<int>(round_up(rows * pitch * sizeof(T), piece_bytes))};
    }
    const bool aligned = view.row_stride % piece == 0 &&
                         reinterpret_cast<std::uintptr_t>(view.data) % piece_bytes == 0;
    // Rows start in as many banks as they can if an odd number of these lies between them.
    const int unit = std::max(sharers, piece);
    if (rows == 1 || (view.row_stride == bins && bins % (2 * unit) != 0)) {
      const auto pieces = static_cast<int>(ceil_div(rows * bins, piece) + 1);
      return {one_span, bins, pieces * piece_bytes, 0, aligned};
    }
    const int pitch = (ceil_div(bins + (aligned ? 0 : piece - 1), unit) | 1) * unit;
    const unsigned copiers = std::max<std::int64_t>(sharers, tuned.row_least_copiers);
    return {row_spans, pitch, static_cast<int>(rows * pitch * sizeof(T)), std::countr_zero(copiers),
            aligned};
  }
};

/// Converts `count` values, which go `step` apart. It loads several before it converts any, so that
/// their latencies overlap.
template <class T>
__device__ __noinline__ void gather(unsigned target_offset, int step, element type,
                                    const void* first, std::int64_t stride, int count) {
  T* target = reinterpret_cast<T*>(dynamic_shared_memory() + target_offset);
  visit_element(type, [&]<class Stored>(Stored) {
    const auto* source = static_cast<const Stored*>(first);
    const auto copy = [&]<int Batch>(std::integral_constant<int, Batch>, std::int64_t from,
                                     int to) {
#pragma unroll 1
      for (; count >= Batch; count -= Batch) {
        Stored values[Batch];
#pragma unroll
        for (int k = 0; k < Batch; ++k, source += from) values[k] = *source;
#pragma unroll
        for (int k = 0; k < Batch; ++k, target += to) *target = widened<T>(values[k]);
      }
    };
    // A block that shares a contiguous row has every offset a constant.
    constexpr int block = largest_row_block;
    if (step == block && stride == block)
      copy(std::integral_constant < int, sizeof(Stored) < 8 ? 10 : 5 > (), block, block);
    copy(std::integral_constant<int, 4>(), stride, step);
    copy(std::integral_constant<int, 1>(), stride, step);
  });
}

/// The rows and bins of an input that a tile holds.
struct tile_place {
  std::int64_t row, bin;
  int rows, bins;
};

/// Starts copying a tile, and returns where the row of the thread's group will lie.
template <class T>
__device__ __forceinline__ T* stage(char* memory, const any_input& input, const tile_place& place,
                                    const copy_plan& plan, const group& threads) {
  const int own_row = lane_index() >> threads.log2_size();
  char* const own = memory + own_row * plan.pitch * sizeof(T);
  if (plan.order == copy_plan::gathered) {
    const int count = (place.bins - threads.rank() + threads.size() - 1) >> threads.log2_size();
    gather<T>(own - dynamic_shared_memory() + threads.rank() * sizeof(T), threads.size(),
              input.type, input.address(place.row + own_row, place.bin + threads.rank()),
              input.column_stride * threads.size(), own_row < place.rows ? count : 0);
    return reinterpret_cast<T*>(own);
  }
  const T* const corner =
      static_cast<const T*>(input.data) + place.row * input.row_stride + place.bin;
  if (threads.size() >= 32 || plan.order == copy_plan::one_span) {
    const int values = place.rows * place.bins;
    const auto copy = [&](int rank, int copiers) {
      copy_span(memory, reinterpret_cast<const char*>(corner), values * sizeof(T), rank, copiers);
    };
    // Apart, so that a warp's offsets are constants.
    if (values > 0)
      threads.spans_warps() ? copy(threads.rank(), threads.size()) : copy(lane_index(), 32);
    return reinterpret_cast<T*>(own + skew_of(corner));
  }
  const int copiers = 1 << plan.log2_copiers;
#pragma unroll 1
  for (int row = lane_index() >> plan.log2_copiers; row < place.rows;
       row += 32 >> plan.log2_copiers) {
    copy_span(memory + row * plan.pitch * sizeof(T),
              reinterpret_cast<const char*>(corner + row * input.row_stride),
              place.bins * sizeof(T), lane_index() & (copiers - 1), copiers);
  }
  return reinterpret_cast<T*>(own + skew_of(corner + own_row * input.row_stride));
}

}  // namespace kullback::cuda
