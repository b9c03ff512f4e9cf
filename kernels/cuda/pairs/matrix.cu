#include <cuda_fp16.h>

#include "kernels/cuda/group.cuh"
#include "kernels/cuda/pairs/direct_tiles.cuh"

namespace kullback::cuda::pairs {
namespace {

/// Mapping: a team for each entry. The shorter side runs fastest, so the longer is read once.
/// A few very long pairs are shared among the blocks along y, which leave their sums in `shares`;
/// a launch with `share_count` then adds those up.
template <class T>
__global__ void __launch_bounds__(largest_team)
    sum_pairs(pair_block<T> block, block_output<T> out, T* shares, int share_count, int log2_team) {
  group team(log2_team);
  const auto rows = static_cast<unsigned>(block.rows.count);
  const auto columns = static_cast<unsigned>(block.columns.count);
  const auto entry = static_cast<unsigned>(thread_index() >> log2_team);
  const unsigned i = rows < columns ? entry % rows : entry / columns;
  const unsigned j = rows < columns ? entry / rows : entry % columns;
  const bool active = entry < rows * columns;
  T sum = 0;
  for (int share = team.rank(); share < share_count; share += team.size())
    sum += shares[entry * share_count + share];
  if (active && share_count == 0) {
    sum = partial_sum(block, block.rows[i], block.columns[j],
                      blockIdx.y * team.size() + team.rank(), gridDim.y * team.size());
  }
  sum = team.sum(sum);
  if (!active || team.rank() != 0) return;
  if (gridDim.y > 1) {
    shares[entry * gridDim.y + blockIdx.y] = sum;
  } else {
    out.write(block, i, j, sum);
  }
}

/// Mapping: a thread for four floats of each plane.
/// Bound:   memory.
__global__ void sum_planes(float4* planes, std::int64_t size, int count) {
  if (thread_index() >= size) return;
  float4* const first = planes + thread_index();
  float4 sum{};
  const auto add = [&](float4 more) {
    sum = {sum.x + more.x, sum.y + more.y, sum.z + more.z, sum.w + more.w};
  };
#pragma unroll 4
  for (int plane = 1; plane <= count; ++plane) add(__ldcs(first + plane * size));
  add(*first);
  *first = sum;
}

constexpr int rows_per_thread = 16;

/// Mapping: a thread for each column and 16 rows. A warp then sums its untrusted entries in turn.
/// Bound:   memory. Each product is read once and each entry written once.
template <class T>
__global__ void __launch_bounds__(block_size, 2)
    subtract_products(pair_block<T> block, product_block<T> products, planar<exact_row<T>> rows,
                      planar<exact_row<T>> columns, trust_rule<T> trust, block_output<T> out) {
  const std::int64_t top = std::int64_t{blockIdx.y} * rows_per_thread;
  const bool active = thread_index() < block.columns.count;
  const std::int64_t j = active ? thread_index() : 0, q_row = block.columns.first + j;
  const int height = active ? math::min<std::int64_t>(rows_per_thread, block.rows.count - top) : 0;

  __shared__ exact_row<T> own_rows[rows_per_thread];
  if (threadIdx.x < rows_per_thread && top + threadIdx.x < block.rows.count)
    own_rows[threadIdx.x] = rows[top + threadIdx.x];
  // Spare rows read the last one again, so that no load waits for a branch.
  const auto place = [&](int row) {
    return math::min(top + row, block.rows.count - 1) * products.pitch + j;
  };
  T product[rows_per_thread];
#pragma unroll
  for (int row = 0; row < rows_per_thread; ++row)
    product[row] = __ldcs(products.values + place(row));
  if constexpr (math::is_single<T>) {
#pragma unroll
    for (int row = 0; row < rows_per_thread; ++row) {
      const __half correction = __ushort_as_half(__ldcs(products.corrections + place(row)));
      product[row] = fmaf(__half2float(correction), 1 / products.correction_scale, product[row]);
    }
#pragma unroll 1
    for (int plane = 1; plane < products.planes; ++plane) {
      const T* values = products.values + plane * block.rows.count * products.pitch;
#pragma unroll
      for (int row = 0; row < rows_per_thread; ++row) product[row] += __ldcs(values + place(row));
    }
  }
  __syncthreads();
  unsigned infinite = 0;
  if (can_be_infinite(block.logs, block.p, block.q)) {
#pragma unroll 1
    for (int row = 0; row < height; ++row) {
      infinite |= is_infinite(block.logs, block.p, block.rows[top + row], block.q, q_row) << row;
    }
  }
  const exact_row<T> q = columns[j];
  unsigned untrusted = 0;
#pragma unroll
  for (int row = 0; row < rows_per_thread; ++row) {
    if (row >= height) break;
    const exact_row<T> p = own_rows[row];
    T sum = (p.summary.offset + q.summary.offset) - product[row] * p.size * q.size;
    const T least = trust.least(p.summary, q.summary);
    if ((infinite >> row & 1) != 0) {
      sum = math::infinity;
    } else if (trust.vanishes(sum, least)) {
      sum = 0;
    } else if (!(sum >= least)) {
      untrusted |= 1U << row;
    }
    out.write(block, top + row, j, sum);
  }

  take_turns(untrusted, [&](int lane, int row) {
    const std::int64_t p_row = block.rows[top + row],
                       untrusted_row = __shfl_sync(all_lanes, q_row, lane);
    if (out.upper_only && untrusted_row < p_row) return;
    const T sum = warp_pair_sum(block, p_row, untrusted_row);
    if (lane == lane_index()) out.write(block, top + row, j, sum);
  });
}

/// Mapping: a thread for each entry. A warp computes its deferred entries in turn.
template <class T>
__global__ void __launch_bounds__(block_size)
    compute_deferred(pair_block<T> block, block_output<T> out) {
  const std::int64_t i = thread_index() / block.columns.count,
                     j = thread_index() % block.columns.count;
  unsigned pending = i < block.rows.count && isnan(out.entry(block, i, j));
  const std::int64_t p_row = pending ? block.rows[i] : 0, q_row = block.columns[j];
  if (pending && is_infinite(block.logs, block.p, p_row, block.q, q_row)) {
    out.entry(block, i, j) = math::infinity;
    pending = 0;
  }
  take_turns(pending, [&](int lane, int) {
    const T result = warp_deferred_result(
        block.measure, block.p.row(__shfl_sync(all_lanes, p_row, lane)),
        block.q.row(__shfl_sync(all_lanes, q_row, lane)), block.p.bins, out.finish.unit);
    if (lane == lane_index()) out.entry(block, i, j) = result;
  });
}

/// Mapping: a block for each 32 x 32 square on or below the diagonal, turned in shared memory.
template <class T>
__global__ void mirror_squares(matrix_view<T> out) {
  constexpr int warps = block_size / warp_size;
  __shared__ T square[warp_size][warp_size + 1];
  const std::int64_t top = std::int64_t{blockIdx.y} * warp_size,
                     left = std::int64_t{blockIdx.x} * warp_size;
  if (left > top) return;
  const int lane = lane_index();
  for (int line = threadIdx.x / warp_size; line < warp_size; line += warps) {
    if (left + line < top + lane && top + lane < out.rows)
      square[line][lane] = out(left + line, top + lane);
  }
  __syncthreads();
  for (int line = threadIdx.x / warp_size; line < warp_size; line += warps) {
    if (left + lane < top + line && top + line < out.rows)
      out(top + line, left + lane) = square[lane][line];
  }
}

}  // namespace

void add_planes(const device& gpu, float* planes, std::int64_t size, std::int64_t count) {
  sum_planes<<<blocks_for(size / 4), block_size, 0, gpu.stream()>>>(
      reinterpret_cast<float4*>(planes), size / 4, static_cast<int>(count));
  check_launch("adding products");
}

template <class T>
void matrix_launch<T>::pair_by_pair(const device& gpu, buffer& scratch, const pair_block<T>& block,
                                    std::int64_t width, block_output<T> out) {
  const teams shape(block.p.bins);
  const std::int64_t entries = block.rows.count * block.columns.count;
  const auto split = static_cast<int>(std::min<std::int64_t>(
      blocks_per_row(block.p.bins), ceil_div(8 * gpu.multiprocessors(), block.rows.count * width)));
  T* shares = scratch.reserve<T>(split > 1 ? entries * split : 0);
  const auto launch = [&](int blocks_along, int share_count) {
    sum_pairs<<<dim3(shape.blocks(entries), blocks_along), shape.block(), 0, gpu.stream()>>>(
        block, out, shares, share_count, shape.log2_size);
    check_launch("summing pairs");
  };
  launch(split, 0);
  if (split > 1) launch(1, split);
}

template <class T>
void matrix_launch<T>::direct_tiles(const device& gpu, const pair_block<T>& block,
                                    block_output<T> out) {
  const auto tiles = static_cast<unsigned>(ceil_div(block.rows.count, tile_edge) *
                                           ceil_div(block.columns.count, tile_edge));
  visit_sum(block.measure, [&](auto chosen) {
    if constexpr (!decltype(chosen)::centred_exactly) {
      sum_tiles<<<tiles, block_size, 0, gpu.stream()>>>(direct_form_of(chosen), block, out);
    }
  });
  check_launch("summing tiles");
}

template <class T>
void matrix_launch<T>::finish_products(const device& gpu, const pair_block<T>& block,
                                       product_block<T> products, planar<exact_row<T>> rows,
                                       planar<exact_row<T>> columns, trust_rule<T> trust,
                                       block_output<T> out) {
  const dim3 grid(blocks_for(block.columns.count), ceil_div(block.rows.count, rows_per_thread));
  subtract_products<<<grid, block_size, 0, gpu.stream()>>>(block, products, rows, columns, trust,
                                                           out);
  check_launch("finishing products");
}

template <class T>
void matrix_launch<T>::fill_deferred(const device& gpu, const pair_block<T>& block,
                                     block_output<T> out) {
  compute_deferred<<<blocks_for(block.rows.count * block.columns.count), block_size, 0,
                     gpu.stream()>>>(block, out);
  check_launch("computing deferred entries");
}

template <class T>
void matrix_launch<T>::mirror(const device& gpu, matrix_view<T> out) {
  const auto squares = static_cast<unsigned>(ceil_div(out.rows, warp_size));
  mirror_squares<<<dim3(squares, squares), block_size, 0, gpu.stream()>>>(out);
  check_launch("mirroring a matrix");
}

template struct matrix_launch<float>;
template struct matrix_launch<double>;

}  // namespace kullback::cuda::pairs
