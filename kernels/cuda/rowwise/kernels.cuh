#pragma once

#include "kernels/cuda/rowwise/known_jobs.cuh"

// The kernels for any measure and format. Each computed type has a file of its own, so that the two
// compile side by side.

namespace kullback::cuda::rowwise {

/// Of a tile of whole rows, or of one of a row's `chunks`.
template <class T>
__device__ __forceinline__ tile_place place_of_tile(const tile_job<T>& job, unsigned chunks = 1) {
  const std::int64_t index = job.log2_group > 5
                                 ? blockIdx.x
                                 : std::int64_t{blockIdx.x} * (blockDim.x / 32) + warp_in_block();
  const std::int64_t row = index / chunks * job.tile_rows(), bin = index % chunks * job.tile_bins;
  const std::int64_t bins =
      chunks == 1 ? job.tile_bins : math::min<std::int64_t>(job.tile_bins, job.p.columns - bin);
  return {row, bin, static_cast<int>(math::min<std::int64_t>(job.tile_rows(), job.p.rows - row)),
          static_cast<int>(bins)};
}

/// out[i] = measure(p[i], q[i]), for rows that fit a tile.
///
/// Mapping: a warp stages as many rows as fit, from one thread a row to the whole warp. A longer
///          row has a block.
/// Bound:   memory. Each bin is read once; the totals and terms come from shared memory.
template <class T, class Known>
__global__ void __launch_bounds__(largest_row_block, resident_row_blocks<T>)
    compare_short_rows(const tile_job<T> given, bad_rows bad) {
  const tile_job<T>& job = Known::restated(given);
  const tile_place place = place_of_tile(job);
  if (place.rows <= 0) return;
  const int own = lane_index() >> job.log2_group;
  const std::int64_t row = place.row + own;
  const bool included = own < place.rows && job.includes(row);
  tile<T> staged(job, place, job.log2_group, included, __any_sync(all_lanes, included));
  double result = 0;
  const chunk_summary found = staged.summarise(
      pass::chained, nullptr,
      [&](const chunk_summary& summed) {
        result = job.finish(static_cast<T>(summed.sum));
        return job.facts.defers && staged.any(isnan(result));
      },
      [&](row_total exponents) {
        if (isnan(result)) result = measure::deferred_result(job, exponents);
      });
  if (!staged.leads_group() || own >= place.rows) return;
  if (included) {
    write_result(job, row, found.p, found.q, result, bad);
  } else {
    write_row(job, row, {});
  }
}

/// Counts the block in, and waits until all of the row's have been. Then the first warp merges the
/// totals that they wrote before into `slots[0]`.
__device__ __forceinline__ void exchange_totals(const rowwise_job& job, const segment_range& range,
                                                const segment& own, chunk_summary* slots) {
  if (threadIdx.x == 0) {
    __threadfence();
    atomicAdd(range.arrivals + own.row, 1);
    while (*static_cast<volatile unsigned*>(range.arrivals + own.row) < range.per_row) {
    }
    __threadfence();
  }
  __syncwarp();
  // Past the first-level cache, since other blocks of this launch wrote them.
  const auto fetched = [](const row_total& total) {
    return row_total{__ldcg(&total.sum), __ldcg(&total.shift)};
  };
  if (threadIdx.x < range.per_row) {
    const chunk_summary& written = own.summaries(range)[threadIdx.x];
    slots[threadIdx.x] = {fetched(written.p), fetched(written.q), 0};
  }
  merge(slots, range.per_row, job, pass::totals);
}

/// The same for longer rows, or their segments' summaries.
///
/// Mapping: a block a segment, a chunk at a time. Blocks that exchange totals wait for
///          each other, so their launch is cooperative and each takes many rows.
/// Bound:   memory. Each bin is read once, but for a measure without a chain rule whose segment is
///          more than a chunk.
template <class T, class Known>
__global__ void __launch_bounds__(largest_row_block, resident_row_blocks<T>)
    compare_segments(const tile_job<T> given, const segment_range range, bad_rows bad) {
  const tile_job<T>& job = Known::restated(given);
  __shared__ chunk_summary slots[segmented_rows::merged_at_once], whole;
  const chunk_summary& found = slots[0];
  const unsigned rows_at_once = gridDim.x / range.per_row;
  const bool merges = warp_in_block() == 0;
#pragma unroll 1
  for (segment own(job, range); own.row < range.all.rows; own.row += rows_at_once) {
    if (own.skips(job, range)) continue;
    if (range.totals != nullptr && threadIdx.x == 0) whole = range.totals[own.row];
    bool is_staged = false;
#pragma unroll 1
    for (pass step = range.first_pass;;) {
      const bool under_whole = step == pass::terms || step == pass::exponents;
      int held = 0;
#pragma unroll 1
      for (std::int64_t left = own.bins; left > 0;) {
        const tile_place place{own.row, own.first_bin + own.bins - left, 1,
                               static_cast<int>(math::min<std::int64_t>(left, job.tile_bins))};
        left -= job.tile_bins;
        row_total exponents{};
        __syncthreads();
        tile<T> staged(job, place, std::countr_zero(unsigned{largest_row_block}), true, !is_staged);
        const chunk_summary chunk = staged.summarise(
            step, under_whole ? &whole : nullptr,
            [&](const chunk_summary&) { return step == pass::exponents; },
            [&](row_total total) { exponents = total; });
        if (threadIdx.x == 0)
          slots[held] = under_whole ? chunk_summary{exponents, {}, chunk.sum} : chunk;
        if (++held == segmented_rows::merged_at_once || (left <= 0 && held > 1)) {
          if (merges) merge(slots, held, job, step);
          held = 1;
        }
      }
      if (range.all.summaries != nullptr) {
        if (threadIdx.x == 0) {
          chunk_summary& kept = own.summaries(range)[own.index];
          if (step != pass::terms) kept = found;
          kept.sum = found.sum;
        }
        if (step != pass::totals || range.arrivals == nullptr) break;
        if (merges) exchange_totals(job, range, own, slots);
      }
      if (threadIdx.x == 0) {
        if (!under_whole) whole = found;
        if (step == pass::exponents) {
          whole.sum = measure::deferred_result(job, found.p);
        } else if (step != pass::totals) {
          whole.sum = job.finish(found.sum);
        }
      }
      is_staged = step == pass::totals && own.bins <= job.tile_bins;
      if (step == pass::totals) {
        step = pass::terms;
      } else if (step == pass::terms && job.facts.defers &&
                 __syncthreads_or(threadIdx.x == 0 && isnan(whole.sum))) {
        step = pass::exponents;
      } else {
        if (threadIdx.x == 0) write_result(job, own.row, whole.p, whole.q, whole.sum, bad);
        break;
      }
    }
  }
}

/// Mapping: as above, with a tile of whole rows or, given the rows' `totals`, of a chunk.
/// Bound:   memory. Each bin is read once and written once.
template <class T>
__global__ void __launch_bounds__(largest_row_block, resident_row_blocks<T>)
    store_masses(const tile_job<T> job, unsigned chunks, const chunk_summary* totals, T* masses,
                 bad_rows bad) {
  const tile_place place = place_of_tile(job, chunks);
  if (place.rows <= 0) return;
  const int own = lane_index() >> job.log2_group;
  tile<T> staged(job, place, job.log2_group, own < place.rows);
  const row_total total = staged.store(totals != nullptr ? &totals[place.row].p : nullptr,
                                       masses + place.row * job.p.columns + place.bin);
  if (staged.leads_group() && own < place.rows && !(total.sum > 0))
    atomicMin(bad.lowest, static_cast<unsigned long long>(bad.first_row + place.row + own));
}

/// A segment's chunks, of equal length.
template <class T>
tile_job<T> chunks_of(const device& gpu, const rowwise_job& job, const segment_range& range) {
  const int bins = equal_parts(range.segment_bins, tile_shape<T>(gpu.tuned()).values);
  return {job, gpu.tuned(), bins, largest_row_block};
}

template <class T>
auto segment_kernel(const tile_job<T>& chunks) {
  auto kernel = compare_segments<T, any_job>;
  visit_known<7>(chunks, [&]<class Known>(Known) { kernel = compare_segments<T, Known>; });
  return kernel;
}

/// Launches a kernel with that many tiles for each run of `tile_rows`.
template <class T, class Kernel, class... Arguments>
void launch_tiles(const device& gpu, Kernel kernel, const tile_job<T>& tiles, unsigned chunks,
                  Arguments... arguments) {
  const int in_block = tiles.tiles_in_block(tile_shape<T>(gpu.tuned()));
  const unsigned blocks = ceil_div(ceil_div(tiles.p.rows, tiles.tile_rows()) * chunks, in_block);
  kernel<<<blocks, in_block * tiles.tile_threads(), in_block * tiles.tile_bytes, gpu.stream()>>>(
      tiles, arguments...);
}

template <class T>
void launch<T>::short_rows(const device& gpu, const rowwise_job& job, bad_rows bad) {
  const int bins = job.p.columns;
  const tile_job<T> tiles(job, gpu.tuned(), bins, tile_shape<T>(gpu.tuned()).group(bins));
  visit_known<4, 5, 6, 7>(tiles, [&]<class Known>(Known) {
    launch_tiles(gpu, compare_short_rows<T, Known>, tiles, 1, bad);
  });
  check_launch("starting to compare rows");
}

template <class T>
void launch<T>::segments(const device& gpu, const rowwise_job& job, const segment_range& range,
                         bad_rows bad) {
  const tile_job<T> tiles = chunks_of<T>(gpu, job, range);
  const unsigned blocks = range.all.rows * range.per_row;
  segment_kernel(tiles)<<<blocks, largest_row_block, tiles.tile_bytes, gpu.stream()>>>(tiles, range,
                                                                                       bad);
  check_launch("starting to compare long rows");
}

template <class T>
bool launch<T>::held_segments(const device& gpu, const rowwise_job& job, segment_range range,
                              buffer& arrivals) {
  const tile_job<T> tiles = chunks_of<T>(gpu, job, range);
  const auto kernel = segment_kernel(tiles);
  int resident = 0;
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, kernel, largest_row_block,
                                                      tiles.tile_bytes),
        "counting the blocks that fit");
  const std::int64_t rows_at_once =
      std::min<std::int64_t>(range.all.rows, resident * gpu.multiprocessors() / range.per_row);
  if (!gpu.launches_cooperatively() || rows_at_once == 0 ||
      range.per_row > segmented_rows::merged_at_once)
    return false;

  range.arrivals = arrivals.reserve<unsigned>(range.all.rows);
  gpu.fill(range.arrivals, 0, range.all.rows);
  const bad_rows unused;
  const void* arguments[] = {&tiles, &range, &unused};
  const cudaError_t status = cudaLaunchCooperativeKernel(
      reinterpret_cast<const void*>(kernel), rows_at_once * range.per_row, largest_row_block,
      const_cast<void**>(arguments), tiles.tile_bytes, gpu.stream());
  // A process that shares the card may be allowed fewer multiprocessors than it sees.
  if (status == cudaErrorCooperativeLaunchTooLarge) {
    (void)cudaGetLastError();
    return false;
  }
  check(status, "starting to compare long rows");
  return true;
}

template <class T>
void launch<T>::store(const device& gpu, measure_choice measure, matrix_view<const T> rows,
                      row_format format, T* masses, buffer& summaries, bad_rows bad) {
  const rowwise_job job{{{measure, 1, format, format}, rows, rows}};
  const tile_shape<T> shape(gpu.tuned());
  const bool chunked = rows.columns > shape.values;
  const chunk_summary* totals = nullptr;
  if (chunked) {
    const std::int64_t segment_bins = equal_parts(rows.columns, usual_segment_bins);
    segmented_rows all{rows.rows, ceil_div(rows.columns, segment_bins), nullptr};
    all.summaries = summaries.reserve<chunk_summary>(all.tree_size());
    segments(gpu, job, {all, segment_bins, 0, static_cast<unsigned>(all.per_row), pass::totals},
             bad);
    totals = launch_merge(gpu, job, all, bad);
  }
  const int bins = chunked ? equal_parts(rows.columns, shape.values) : rows.columns;
  const unsigned chunks = ceil_div(rows.columns, bins);
  const tile_job<T> tiles(job, gpu.tuned(), bins, shape.group(bins));
  launch_tiles(gpu, store_masses<T>, tiles, chunks, chunks, totals, masses, bad);
  check_launch("normalising rows");
}

}  // namespace kullback::cuda::rowwise
