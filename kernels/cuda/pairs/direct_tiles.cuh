#pragma once

#include "kernels/cuda/pairs/pair_sum.cuh"

namespace kullback::cuda::pairs {

inline constexpr int tile_edge = 64;

/// A few bins of a tile's rows, expanded, in shared memory. A thread's four rows are 16 apart, so
/// that its results are written in whole sectors; here they are side by side, to be read at once.
template <class Form, class T>
struct staged_bins {
  static constexpr int bins = 8;
  static constexpr int per_thread = 4;
  static constexpr int threads_across = tile_edge / per_thread;
  static constexpr int per_vector = 16 / sizeof(T);
  static constexpr int loads = tile_edge * bins / block_size;

  struct alignas(16) vector {
    T values[per_vector];
  };
  // One vector of padding sends the writes of a warp to different banks.
  vector slots[Form::features][bins][tile_edge / per_vector + 1];

  __device__ static int own_bin() { return threadIdx.x % bins; }
  __device__ static int own_slot(int load) {
    return threadIdx.x / bins + load * (block_size / bins);
  }
  __device__ static int row_in(int slot) {
    const int vector_index = slot / per_vector;
    const int held = vector_index / threads_across * per_vector + slot % per_vector;
    return held * threads_across + vector_index % threads_across;
  }

  __device__ void write(Form form, int load, T stored) {
    T expanded[Form::features];
    form.expand(stored, expanded);
    const int slot = own_slot(load);
#pragma unroll
    for (int feature = 0; feature < Form::features; ++feature) {
      slots[feature][own_bin()][slot / per_vector].values[slot % per_vector] = expanded[feature];
    }
  }

  __device__ void read(int bin, int thread, T (&rows)[per_thread][Form::features]) const {
#pragma unroll
    for (int feature = 0; feature < Form::features; ++feature) {
#pragma unroll
      for (int part = 0; part < per_thread / per_vector; ++part) {
        const vector read = slots[feature][bin][part * threads_across + thread];
#pragma unroll
        for (int at = 0; at < per_vector; ++at)
          rows[part * per_vector + at][feature] = read.values[at];
      }
    }
  }
};

/// The entries of a block, as sums of a direct form.
///
/// Mapping: a block of threads for each 64 x 64 tile, and 4 x 4 entries to a thread. The next bins
///          are fetched into registers while these are summed.
/// Bound:   arithmetic. A value from shared memory serves four terms.
/// Order:   runs of 512 bins, then the runs, so a term meets at most 1024 roundings.
template <class Form, class T>
__global__ void __launch_bounds__(block_size, sizeof(T) == 4 ? 2 : 1)
    sum_tiles(Form form, pair_block<T> block, block_output<T> out) {
  using staged = staged_bins<Form, T>;
  constexpr int held = staged::per_thread, across = staged::threads_across, run = 512;
  __shared__ staged p_bins, q_bins;

  const auto tiles_across = static_cast<unsigned>(ceil_div(block.columns.count, tile_edge));
  const std::int64_t top = std::int64_t{blockIdx.x / tiles_across} * tile_edge;
  const std::int64_t left = std::int64_t{blockIdx.x % tiles_across} * tile_edge;
  if (out.upper_only && block.columns.first + left + tile_edge <= block.rows.first + top) return;

  const auto bins = static_cast<int>(block.p.bins);
  const T* p_rows[staged::loads];
  const T* q_rows[staged::loads];
  T p_next[staged::loads], q_next[staged::loads];
#pragma unroll
  for (int load = 0; load < staged::loads; ++load) {
    const int row = staged::row_in(staged::own_slot(load));
    p_rows[load] = block.p.row(block.rows.first + math::min(top + row, block.rows.count - 1));
    q_rows[load] =
        block.q.row(block.columns.first + math::min(left + row, block.columns.count - 1));
  }
  const auto fetch = [&](int first) {
    const int bin = first + staged::own_bin();
#pragma unroll
    for (int load = 0; load < staged::loads; ++load) {
      p_next[load] = bin < bins ? __ldg(p_rows[load] + bin) : 0;
      q_next[load] = bin < bins ? __ldg(q_rows[load] + bin) : 0;
    }
  };

  const int down = threadIdx.x / across, along = threadIdx.x % across;
  T sums[held][held] = {}, totals[held][held] = {};
  fetch(0);
  for (int first = 0; first < bins; first += staged::bins) {
#pragma unroll
    for (int load = 0; load < staged::loads; ++load) {
      p_bins.write(form, load, p_next[load]);
      q_bins.write(form, load, q_next[load]);
    }
    __syncthreads();
    fetch(first + staged::bins);
    const int staged_count = math::min(int{staged::bins}, bins - first);
#pragma unroll 1
    for (int bin = 0; bin < staged_count; ++bin) {
      T p[held][Form::features], q[held][Form::features];
      p_bins.read(bin, down, p);
      q_bins.read(bin, along, q);
#pragma unroll
      for (int column = 0; column < held; ++column) {
        form.add(
            sums[column], [&](int row, int feature) { return p[row][feature]; }, q[column]);
      }
    }
    __syncthreads();
    // The bound in double has room for one long run.
    if (math::is_single<T> && (first + staged::bins) % run == 0) {
#pragma unroll
      for (int at = 0; at < held * held; ++at) {
        totals[at / held][at % held] += sums[at / held][at % held];
        sums[at / held][at % held] = 0;
      }
    }
  }

#pragma unroll
  for (int at = 0; at < held * held; ++at) {
    const int row = at / held, column = at % held;
    const std::int64_t i = top + row * across + down, j = left + column * across + along;
    if (i < block.rows.count && j < block.columns.count) {
      out.write(block, i, j, totals[column][row] + sums[column][row]);
    }
  }
}

}  // namespace kullback::cuda::pairs
