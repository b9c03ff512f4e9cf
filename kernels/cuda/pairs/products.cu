#include <cuda_fp16.h>
#include <cuda_pipeline.h>
#include <mma.h>

#include "kernels/cuda/pairs/pair_sum.cuh"

// The entries of a centred product. Those that cannot be trusted are marked, to be summed directly.

namespace kullback::cuda::pairs {
namespace {

namespace wmma = nvcuda::wmma;

/// What the entries of one row of p share.
template <class T>
struct alignas(16) output_row {
  row_summary<T> summary;
  T size;
  T* entries;

  __device__ static output_row of(const product_block<T>& job, std::int64_t i) {
    i = math::min(i, job.rows.count - 1);
    const exact_row<T> row = job.p_rows[i];
    return {row.summary, row.size, &job.out.entry(job, i, 0)};
  }
};

/// Writes column j of the band of rows from `top` on, and the word of its doubts.
template <class T, class Product>
__device__ __forceinline__ void finish_band(const product_block<T>& job, const output_row<T>* rows,
                                            std::int64_t top, std::int64_t j,
                                            const Product& product) {
  if (top >= job.rows.count || j >= job.columns.count) return;
  const auto height = static_cast<int>(math::min<std::int64_t>(band_rows, job.rows.count - top));
  unsigned infinite = 0, doubted = 0;
  if (can_be_infinite(job.logs, job.p, job.q)) {
#pragma unroll 1
    for (int row = 0; row < height; ++row)
      infinite |= is_infinite(job.logs, job.p, job.rows[top + row], job.q, job.columns[j]) << row;
  }
  const exact_row<T> q = job.q_rows[j];
  const std::int64_t place = j * job.out.view.column_stride;
  const auto write_rows = [&](const measure::finisher& finish) {
    constexpr int at_once = 8;
#pragma unroll 1
    for (int first = 0; first < height; first += at_once) {
      T products[at_once];
#pragma unroll
      for (int at = 0; at < at_once; ++at)
        products[at] = product(math::min(first + at, height - 1));
      unsigned bits = 0;
#pragma unroll
      for (int at = 0; at < at_once; ++at) {
        const output_row<T> p = rows[first + at];
        T sum = (p.summary.offset + q.summary.offset) - products[at] * p.size * q.size;
        const T least = job.trust.least(p.summary, q.summary);
        if (job.trust.vanishes(sum, least)) {
          sum = 0;
        } else if (!(sum >= least)) {
          bits |= 1U << at;
        }
        const T result = finish((infinite >> first & 1U << at) != 0 ? T(math::infinity) : sum);
        if (first + at < height) __stcs(p.entries + place, result);
      }
      doubted |= bits << first;
    }
  };
  // The usual `finish` gets a loop with no branch.
  if (job.out.finish.restated.index < 0) {
    write_rows({job.out.finish.largest_sum, job.out.finish.unit});
  } else {
    write_rows(job.out.finish);
  }
  job.doubts_of(top, j) = doubted & ~infinite & all_lanes >> (band_rows - height);
}

/// Mapping: a thread for each column of a band.
/// Bound:   memory. Each product is read once and each entry written once.
__global__ void __launch_bounds__(block_size, 2)
    subtract_products(product_block<double> job, const double* products) {
  __shared__ output_row<double> rows[band_rows];
  const std::int64_t top = std::int64_t{blockIdx.y} * band_rows, j = thread_index();
  if (threadIdx.x < band_rows) rows[threadIdx.x] = output_row<double>::of(job, top + threadIdx.x);
  __syncthreads();
  finish_band(job, rows, top, j,
              [&](int row) { return __ldcs(products + (top + row) * job.pitch() + j); });
}

constexpr int step = operand_layout::step;
constexpr int tile_edge = 128, warp_edge = 64, tile_warps = 4,
              tile_threads = tile_warps * warp_size;
constexpr int held = warp_edge / step;
using square_sums = wmma::fragment<wmma::accumulator, step, step, step, float>;

/// The padding of each array sends neighbouring rows to different banks.
union alignas(32) tile_memory {
  static constexpr int halves = 2 * step + 8, floats = warp_edge + 8;
  __half steps[2][2 * tile_edge]
              [halves];  ///< Of p's rows and then q's, for this step and the next.
  struct {
    float products[band_rows][floats];
    output_row<float> rows[band_rows];
  } bands[tile_warps];
};

/// Adds one step of a warp's rows times its columns. Each square's three products begin from 0, so
/// that the tensor cores truncate only that small sum.
__device__ __forceinline__ void multiply_step(square_sums (&sums)[held][held], const __half* p,
                                              const __half* q) {
  constexpr int pitch = tile_memory::halves;
  wmma::fragment<wmma::matrix_b, step, step, step, __half, wmma::col_major> q_high[held],
      q_low[held];
#pragma unroll
  for (int column = 0; column < held; ++column) {
    wmma::load_matrix_sync(q_high[column], q + column * step * pitch, pitch);
    wmma::load_matrix_sync(q_low[column], q + column * step * pitch + step, pitch);
  }
#pragma unroll
  for (int row = 0; row < held; ++row) {
    wmma::fragment<wmma::matrix_a, step, step, step, __half, wmma::row_major> high, low;
    wmma::load_matrix_sync(high, p + row * step * pitch, pitch);
    wmma::load_matrix_sync(low, p + row * step * pitch + step, pitch);
#pragma unroll
    for (int column = 0; column < held; ++column) {
      square_sums part;
      wmma::fill_fragment(part, 0);
      wmma::mma_sync(part, low, q_high[column], part);
      wmma::mma_sync(part, high, q_low[column], part);
      wmma::mma_sync(part, high, q_high[column], part);
#pragma unroll
      for (int at = 0; at < part.num_elements; ++at) sums[row][column].x[at] += part.x[at];
    }
  }
}

/// Float32 products on the tensor cores, from split halves, finished before they leave the chip.
///
/// Mapping: a block for each 128 x 128 tile, and a warp for each quarter of it. Blocks cross
/// stripes
///          16 tiles high, so that those in flight share their operands in the cache.
/// Bound:   the tensor cores. One block's entries are written while another's are multiplied.
/// Order:   steps, then if `Long` runs of them, whose totals wait in local memory.
template <bool Long>
__global__ void __launch_bounds__(tile_threads, 2)
    multiply_tiles(product_block<float> job, operands factors) {
  __shared__ tile_memory memory;
  constexpr unsigned stripe_tiles = 16;
  const auto tiles_down = static_cast<unsigned>(ceil_div(job.rows.count, tile_edge));
  const unsigned per_stripe = stripe_tiles * (gridDim.x / tiles_down);
  const unsigned highest = blockIdx.x / per_stripe * stripe_tiles, within = blockIdx.x % per_stripe;
  const unsigned down = math::min(tiles_down - highest, unsigned{stripe_tiles});
  const std::int64_t top = std::int64_t{highest + within % down} * tile_edge;
  const std::int64_t left = std::int64_t{within / down} * tile_edge;
  if (job.out.upper_only && job.columns[left] + tile_edge <= job.rows[top]) {
    const std::int64_t j = left + threadIdx.x;
    for (std::int64_t i = top; i < math::min(top + tile_edge, job.rows.count); i += band_rows) {
      if (j < job.columns.count) job.doubts_of(i, j) = 0;
    }
    return;
  }

  // Spare rows read the last one again.
  constexpr int parts = 2 * step * sizeof(__half) / sizeof(int4),
                rows_at_once = tile_threads / parts;
  const auto pitch = static_cast<int>(factors.layout.depth / step * parts);
  const int4* sources[] = {reinterpret_cast<const int4*>(factors.p) + top * pitch,
                           reinterpret_cast<const int4*>(factors.q) + left * pitch};
  const int last[] = {static_cast<int>(job.rows.count - top) - 1,
                      static_cast<int>(job.columns.count - left) - 1};
  const auto fetch = [&](int index) {
    const int part = threadIdx.x % parts;
#pragma unroll
    for (int first = 0; first < 2 * tile_edge; first += rows_at_once) {
      const int side = first / tile_edge, row = first % tile_edge + threadIdx.x / parts;
      __pipeline_memcpy_async(
          reinterpret_cast<int4*>(memory.steps[index % 2][side * tile_edge + row]) + part,
          sources[side] + (math::min(row, last[side]) * pitch + index * parts + part),
          sizeof(int4));
    }
    __pipeline_commit();
  };

  const int warp = threadIdx.x / warp_size, steps = pitch / parts;
  const int warp_top = warp / 2 * warp_edge, warp_left = warp % 2 * warp_edge;
  square_sums sums[held][held];
  const auto each_sum = [&](const auto& visit) {
    constexpr int elements = square_sums::num_elements;
#pragma unroll
    for (int at = 0; at < held * held * elements; ++at)
      visit(sums[at / elements / held][at / elements % held].x[at % elements], at);
  };
  [[maybe_unused]] volatile float totals[Long ? held * held * square_sums::num_elements : 1];
  each_sum([&](float& sum, [[maybe_unused]] int at) {
    sum = 0;
    if constexpr (Long) totals[at] = 0;
  });
  fetch(0);
#pragma unroll 1
  for (int index = 0; index < steps; ++index) {
    __pipeline_wait_prior(0);
    __syncthreads();
    if (index + 1 < steps) fetch(index + 1);
    multiply_step(sums, memory.steps[index % 2][warp_top],
                  memory.steps[index % 2][tile_edge + warp_left]);
    if constexpr (Long) {
      if ((index + 1) % operand_layout::steps_per_run == 0)
        each_sum([&](float& sum, int at) { totals[at] = totals[at] + sum, sum = 0; });
    }
  }
  if constexpr (Long) each_sum([&](float& sum, int at) { sum += totals[at]; });
  __syncthreads();

  // Through shared memory, each lane gets whole columns, and a warp writes whole lines.
  auto& band = memory.bands[warp];
  constexpr int squares_down = band_rows / step;
#pragma unroll 1
  for (int first = 0; first < warp_edge; first += band_rows) {
    const std::int64_t band_top = top + warp_top + first;
    band.rows[lane_index()] = output_row<float>::of(job, band_top + lane_index());
#pragma unroll
    for (int at = 0; at < squares_down * held; ++at) {
      const int row = at / held, column = at % held;
      wmma::store_matrix_sync(&band.products[row * step][column * step], sums[row][column],
                              tile_memory::floats, wmma::mem_row_major);
      sums[row][column] = sums[row + squares_down][column];
    }
    __syncwarp();
#pragma unroll 1
    for (int column = lane_index(); column < warp_edge; column += warp_size) {
      finish_band(job, band.rows, band_top, left + warp_left + column,
                  [&](int row) { return band.products[row][column]; });
    }
    __syncwarp();
  }
}

/// Mapping: a thread for each word of doubts. A warp sums the pairs of its words in turn.
template <class T>
__global__ void __launch_bounds__(block_size) sum_doubted(product_block<T> job) {
  const std::int64_t top = std::int64_t{blockIdx.y} * band_rows, j = thread_index();
  unsigned pending = j < job.columns.count ? job.doubts_of(top, j) : 0;
  take_turns(pending, [&](int lane, int row) {
    const std::int64_t p_row = job.rows[top + row], q_row = job.columns[j - lane_index() + lane];
    if (job.out.upper_only && q_row < p_row) return;
    const T sum = warp_pair_sum(job, p_row, q_row);
    if (lane == lane_index()) job.out.write(job, top + row, j, sum);
  });
}

/// Mapping: a warp for each pair of the sample.
template <class T>
__global__ void __launch_bounds__(block_size)
    sample_doubts(product_block<T> job, std::int64_t samples, unsigned* doubted) {
  if (warp_index() >= samples) return;
  const std::int64_t i = scrambled(2 * warp_index()) % job.rows.count;
  const std::int64_t j = scrambled(2 * warp_index() + 1) % job.columns.count;
  const T sum = warp_pair_sum(job, job.rows[i], job.columns[j]);
  const T least = job.trust.least(job.p_rows[i].summary, job.q_rows[j].summary);
  if (lane_index() == 0 && sum < least && !job.trust.vanishes(sum, least)) atomicAdd(doubted, 1);
}

template <class T>
dim3 grid_of_bands(const product_block<T>& job) {
  return dim3(blocks_for(job.columns.count), ceil_div(job.rows.count, band_rows));
}

}  // namespace

void multiply_and_finish(const device& gpu, const product_block<float>& job,
                         const operands& factors) {
  const auto tiles = static_cast<unsigned>(ceil_div(job.rows.count, tile_edge) *
                                           ceil_div(job.columns.count, tile_edge));
  const bool is_long = factors.layout.depth > step * operand_layout::steps_per_run;
  (is_long ? multiply_tiles<true>
           : multiply_tiles<false>)<<<tiles, tile_threads, 0, gpu.stream()>>>(job, factors);
  check_launch("multiplying tiles");
}

void finish_products(const device& gpu, const product_block<double>& job, const double* products) {
  subtract_products<<<grid_of_bands(job), block_size, 0, gpu.stream()>>>(job, products);
  check_launch("finishing products");
}

template <class T>
void product_block<T>::sum_doubted(const device& gpu) const {
  pairs::sum_doubted<<<grid_of_bands(*this), block_size, 0, gpu.stream()>>>(*this);
  check_launch("summing doubted pairs");
}

template <class T>
void product_block<T>::count_doubted(const device& gpu, std::int64_t samples,
                                     unsigned* doubted) const {
  gpu.fill(doubted, 0, 1);
  sample_doubts<<<blocks_for(samples * warp_size), block_size, 0, gpu.stream()>>>(*this, samples,
                                                                                  doubted);
  check_launch("sampling pairs");
}

template struct product_block<float>;
template struct product_block<double>;

}  // namespace kullback::cuda::pairs
