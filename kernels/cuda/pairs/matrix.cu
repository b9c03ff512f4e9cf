#include "kernels/cuda/group.cuh"
#include "kernels/cuda/pairs/direct_tiles.cuh"

namespace kullback::cuda::pairs {
namespace {

/// Mapping: a team for each entry. The shorter side runs fastest, so the longer is read once.
///          A few very long pairs are shared among the blocks along y, which leave their sums in
///          `shares`; a launch with `share_count` then adds those up.
/// Bound:   memory. A team's threads take neighbouring bins, and no value serves two terms.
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
