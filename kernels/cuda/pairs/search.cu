#include <cuda_fp16.h>

#include "kernels/cuda/pairs/pair_sum.cuh"

// A warp owns each list, so no list is ever locked. Its first lane makes the changes.

namespace kullback::cuda::pairs {
namespace {

template <class T>
__device__ ranked_row<T> from_lane(ranked_row<T> own, int lane) {
  return {__shfl_sync(all_lanes, own.value, lane), __shfl_sync(all_lanes, own.sum, lane),
          __shfl_sync(all_lanes, own.row, lane)};
}

/// A list, with its worst entry in every lane's registers.
template <class T>
struct warp_list {
  best_list<T> list;
  ranked_row<T> worst;

  __device__ warp_list(const search_state<T>& state, std::int64_t index)
      : list{state.lists + index * state.k, state.k}, worst(list.worst()) {}

  __device__ void offer(ranked_row<T> offered) {
    if (!(offered < worst)) return;
    __syncwarp();
    if (lane_index() == 0) {
      list.offer(offered);
      worst = list.worst();
    }
    worst = from_lane(worst, 0);
  }
};

/// Mapping: a warp for each list.
template <class T>
__global__ void __launch_bounds__(block_size)
    begin_lists(pair_block<T> block, search_state<T> state, const int* labels,
                const grouping::group* group_of_label) {
  const std::int64_t index = warp_index(), query = index / state.parts;
  if (query >= block.rows.count) return;
  for (std::int64_t place = lane_index(); place < state.k; place += warp_size) {
    state.lists[index * state.k + place] = ranked_row<T>::none();
  }
  if (index % state.parts != 0) return;
  // Until a query has met its own cluster, it could not tell apart the rows of any other.
  const grouping::group own =
      labels != nullptr ? group_of_label[labels[block.rows[query]]] : grouping::group{};
  T worst = own.size > state.k ? 0 : T(math::infinity);
  for (std::int64_t member = 0; own.size > state.k && member <= state.k; ++member) {
    worst = math::max(
        worst, warp_pair_sum(block, block.rows[query], block.columns[own.first_slot + member]));
  }
  if (lane_index() == 0) state.first_limits[query] = static_cast<float>(passing_limit(worst));
}

/// Reads one query's bounds, of two neighbouring columns from an even one on. Rows are padded to an
/// even length.
__device__ auto bounds_of(const rough_bounds& source, std::int64_t query) {
  const auto* products = static_cast<const __half2*>(source.products) + query * source.pitch / 2;
  return [&source, products, row = source.rows[query]](int column) {
    const float4 columns = __ldg(reinterpret_cast<const float4*>(source.columns + column));
    const float2 read = __half22float2(__ldcs(products + column / 2));
    return float2{fmaf((read.x + source.slack) * -row.size, columns.y, row.offset + columns.x),
                  fmaf((read.y + source.slack) * -row.size, columns.w, row.offset + columns.z)};
  };
}

template <class T>
__device__ auto bounds_of(const summed_bounds<T>& source, std::int64_t query) {
  return [sums = source.sums + query * source.pitch](int column) {
    struct alignas(2 * sizeof(T)) two {
      T first, second;
    };
    const two read = *reinterpret_cast<const two*>(sums + column);
    return float2{static_cast<float>(read.first * T(direct_sum_share)),
                  static_cast<float>(read.second * T(direct_sum_share))};
  };
}

/// A pair's sum if its bound came from one that is good enough, or else a negative number.
__device__ float known_sum(const rough_bounds&, std::int64_t, std::int64_t) { return -1; }

template <class T>
__device__ T known_sum(const summed_bounds<T>& source, std::int64_t query, std::int64_t column) {
  return source.exact ? source.sums[query * source.pitch + column] : -1;
}

/// Scores the pairs of a block whose lower bounds could reach a list.
///
/// Mapping: a warp for each part of each query. It reads 256 bounds at once, then scores the few
///          that pass in turn.
/// Bound:   memory. Each bound is read once.
template <class T, class Bounds>
__global__ void __launch_bounds__(block_size, 2)
    sift_block(pair_block<T> block, search_state<T> state, Bounds source) {
  constexpr int held = sifted_at_once / warp_size;
  const auto index = static_cast<unsigned>(warp_index()),
             parts = static_cast<unsigned>(state.parts);
  const unsigned query = index / parts;
  if (query >= block.rows.count) return;
  const std::int64_t p_row = block.rows[query];
  const auto columns = static_cast<int>(block.columns.count);
  const auto bounds_at = bounds_of(source, query);
  warp_list<T> best(state, index);
  float limit = fminf(state.first_limits[query], static_cast<float>(passing_limit(best.worst.sum)));

  for (int first = index % parts * sifted_at_once; first < columns;
       first += parts * sifted_at_once) {
    const auto column_of = [first](int lane, int bit) {
      return first + bit / 2 * 2 * warp_size + 2 * lane + bit % 2;
    };
    float bounds[held];
#pragma unroll
    for (int bit = 0; bit < held; bit += 2) {
      const int column = column_of(lane_index(), bit);
      // Spare lanes read the last pair again, so that no load waits for a branch.
      const float2 read = bounds_at(math::min(column, (columns - 1) & ~1));
      bounds[bit] = column < columns ? read.x : math::not_a_number;
      bounds[bit + 1] = column + 1 < columns ? read.y : math::not_a_number;
    }
    const auto within_limit = [&] {
      unsigned bits = 0;
#pragma unroll
      for (int bit = 0; bit < held; ++bit) bits |= (bounds[bit] <= limit) << bit;
      return bits;
    };
    unsigned pending = within_limit();
    if (can_be_infinite(block.logs, block.p, block.q)) {
      for (unsigned rest = pending; rest != 0; rest &= rest - 1) {
        const int bit = __ffs(rest) - 1;
        pending ^= is_infinite(block.logs, block.p, p_row, block.q,
                               block.columns[column_of(lane_index(), bit)])
                   << bit;
      }
    }
    take_turns(pending, [&](int lane, int bit) {
      const std::int64_t q_row = block.columns[column_of(lane, bit)];
      if (q_row == left_out_by(p_row, state.searches_itself)) return;
      T sum = known_sum(source, query, column_of(lane, bit));
      if (sum < 0) sum = warp_pair_sum(block, p_row, q_row);
      T value = state.finish(sum);
      if (isnan(value)) {
        value = warp_deferred_result(block.measure, block.p.row(p_row), block.q.row(q_row),
                                     block.p.bins, state.finish.unit);
      }
      best.offer({value, sum, q_row});
      limit = fminf(limit, static_cast<float>(passing_limit(best.worst.sum)));
      pending &= within_limit();
    });
  }
}

constexpr int merged_at_once = 32;

/// One level of a tree that merges each query's lists into its first, and in the end writes that.
///
/// Mapping: a warp for each run of lists that lie `stride` apart. A query has `runs` of them.
template <class T>
__global__ void __launch_bounds__(block_size)
    merge_lists(row_range queries, search_state<T> state, std::int64_t stride, std::int64_t runs,
                std::int64_t unsorted, neighbours<T> out) {
  const std::int64_t query = warp_index() / runs;
  if (query >= queries.count) return;
  const std::int64_t first_part = warp_index() % runs * merged_at_once * stride, k = state.k;
  warp_list<T> best(state, query * state.parts + first_part);
  const std::int64_t end =
      k * math::min(std::int64_t{merged_at_once}, ceil_div(state.parts - first_part, stride));
  for (std::int64_t first = k; first < end; first += warp_size) {
    const std::int64_t at = first + lane_index();
    const ranked_row<T> own =
        at < end ? best.list.entries[at / k * stride * k + at % k] : ranked_row<T>::none();
    unsigned pending = own < best.worst;
    take_turns(pending, [&](int lane, int) { best.offer(from_lane(own, lane)); });
  }
  __syncwarp();
  if (runs == 1 && lane_index() == 0)
    best.list.sort_step(unsorted, out, query, left_out_by(queries[query], state.searches_itself));
}

template <class T>
unsigned blocks_for_lists(const pair_block<T>& block, const search_state<T>& state) {
  return blocks_for(block.rows.count * state.parts * warp_size);
}

}  // namespace

template <class T>
void search_launch<T>::begin(const device& gpu, const pair_block<T>& block, search_state<T> state,
                             const int* labels, const grouping::group* group_of_label) {
  begin_lists<<<blocks_for_lists(block, state), block_size, 0, gpu.stream()>>>(block, state, labels,
                                                                               group_of_label);
  check_launch("beginning a search");
}

template <class T>
void search_launch<T>::sift(const device& gpu, const pair_block<T>& block, search_state<T> state,
                            rough_bounds bounds) {
  sift_block<<<blocks_for_lists(block, state), block_size, 0, gpu.stream()>>>(block, state, bounds);
  check_launch("sifting products");
}

template <class T>
void search_launch<T>::sift(const device& gpu, const pair_block<T>& block, search_state<T> state,
                            summed_bounds<T> bounds) {
  sift_block<<<blocks_for_lists(block, state), block_size, 0, gpu.stream()>>>(block, state, bounds);
  check_launch("sifting sums");
}

template <class T>
void search_launch<T>::finish(const device& gpu, row_range queries, search_state<T> state,
                              std::int64_t unsorted, neighbours<T> out) {
  for (std::int64_t stride = 1, runs = 0; runs != 1; stride *= merged_at_once) {
    runs = ceil_div(state.parts, stride * merged_at_once);
    merge_lists<<<blocks_for(queries.count * runs * warp_size), block_size, 0, gpu.stream()>>>(
        queries, state, stride, runs, unsorted, out);
    check_launch("finishing a search");
  }
}

template struct search_launch<float>;
template struct search_launch<double>;

}  // namespace kullback::cuda::pairs
