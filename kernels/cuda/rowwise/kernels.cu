#include "kernels/cuda/rowwise/tile.cuh"

namespace kullback::cuda::rowwise {
namespace {

using measure::chunk_summary;

template <class T>
__device__ void write_result(vector_view<T> out, std::int64_t row, T result, row_total p,
                             row_total q, bad_rows bad) {
  out[row] = result;
  const auto number = static_cast<unsigned long long>(bad.first_row + row);
  if (!(p.sum > 0)) atomicMin(&bad.lowest[0], number);
  if (!(q.sum > 0)) atomicMin(&bad.lowest[1], number);
}

/// out[i] = measure(p[i], q[i]), for rows that fit a tile.
///
/// Mapping: a block stages as many rows as fit, from one thread a row to the whole block.
/// Bound:   memory. Each bin is read once; the totals and terms come from shared memory.
template <class T>
__global__ void __launch_bounds__(largest_row_block, resident_row_blocks)
    compare_short_rows(const tile_job<T> job, measure::finisher finish, bad_rows bad) {
  group threads(job.layout.log2_group);
  const std::int64_t first = std::int64_t{blockIdx.x} * job.layout.rows;
  const int rows = math::min<std::int64_t>(job.layout.rows, job.out.size - first);
  const tile<T> staged(job, job.p.slice(first, rows), job.q.slice(first, rows));
  const int row = job.layout.row_of(threads.index());
  const chunk_summary found = staged.summarise(threads, row, nullptr, true);
  if (threads.rank() == 0 && row < rows)
    write_result(job.out, first + row, finish(static_cast<T>(found.sum)), found.p, found.q, bad);
}

template <class T>
__device__ tile<T> stage_chunk(const tile_job<T>& job, const chunk_range& range, unsigned row,
                               unsigned chunk) {
  const std::int64_t bin = std::int64_t{chunk} * range.chunk_bins;
  const auto part_of = [&](matrix_view<const T> input) {
    return matrix_view<const T>{&input(row, bin), 1,
                                math::min<std::int64_t>(range.chunk_bins, input.columns - bin), 0,
                                input.column_stride};
  };
  return {job, part_of(job.p), part_of(job.q)};
}

__device__ chunk_summary* summaries_of(const chunk_range& range, unsigned row) {
  return range.all.summaries + row * range.all.per_row + range.first_chunk;
}

/// Mapping: a block a chunk.
/// Bound:   memory. Each bin is read once.
template <class T>
__global__ void __launch_bounds__(largest_row_block, resident_row_blocks)
    summarise_chunks(const tile_job<T> job, const chunk_range range, const chunk_summary* totals,
                     bool terms) {
  group threads(job.layout.log2_group);
  const unsigned row = blockIdx.x / range.per_row, chunk = blockIdx.x % range.per_row;
  const chunk_summary found =
      stage_chunk(job, range, row, chunk)
          .summarise(threads, 0, totals != nullptr ? totals + row : nullptr, terms);
  if (threadIdx.x != 0) return;
  chunk_summary& kept = summaries_of(range, row)[chunk];
  if (totals == nullptr) kept = found;
  kept.sum = found.sum;
}

/// Mapping: a block for each tile of whole rows or, given the rows' `totals`, for each chunk.
/// Bound:   memory. Each bin is read once and written once.
template <class T>
__global__ void __launch_bounds__(largest_row_block, resident_row_blocks)
    store_masses(const tile_job<T> job, const chunk_range range, const chunk_summary* totals,
                 T* masses, bad_rows bad) {
  group threads(job.layout.log2_group);
  const std::int64_t first = std::int64_t{blockIdx.x / range.per_row} * job.layout.rows;
  const std::int64_t bin = std::int64_t{blockIdx.x % range.per_row} * range.chunk_bins;
  const matrix_view<const T> part{&job.p(first, bin),
                                  math::min<std::int64_t>(job.layout.rows, job.p.rows - first),
                                  math::min<std::int64_t>(range.chunk_bins, job.p.columns - bin),
                                  job.p.row_stride, job.p.column_stride};
  const int row = job.layout.row_of(threads.index());
  const row_total total = tile<T>(job, part, part)
                              .store(threads, row, totals != nullptr ? &totals[first].p : nullptr,
                                     masses + first * job.p.columns + bin);
  if (threads.rank() == 0 && row < part.rows && !(total.sum > 0))
    atomicMin(bad.lowest, static_cast<unsigned long long>(bad.first_row + first + row));
}

/// Counts the block in, and waits until `count` blocks have been. All then see what the first
/// thread of each wrote before.
__device__ void meet(unsigned* arrivals, unsigned count) {
  if (threadIdx.x == 0) {
    __threadfence();
    atomicAdd(arrivals, 1);
    while (*static_cast<volatile unsigned*>(arrivals) < count) {
    }
    __threadfence();
  }
  __syncthreads();
}

/// The same for a measure whose terms need the whole row's totals.
///
/// Mapping: a block a chunk, which stays in shared memory while the row's blocks exchange totals.
///          They wait for each other, so the launch is cooperative and each block takes many rows.
/// Bound:   memory. Each bin is read once.
template <class T>
__global__ void __launch_bounds__(largest_row_block, resident_held_blocks<T>)
    summarise_held_chunks(const tile_job<T> job, const chunk_range range, unsigned* arrivals) {
  group threads(job.layout.log2_group);
  __shared__ chunk_summary whole;
  const unsigned chunk = blockIdx.x % range.per_row, rows_at_once = gridDim.x / range.per_row;
#pragma unroll 1
  for (unsigned row = blockIdx.x / range.per_row; row < range.all.rows; row += rows_at_once) {
    const tile<T> staged = stage_chunk(job, range, row, chunk);
#pragma unroll 1
    for (int terms = 0;; ++terms) {
      const chunk_summary found = staged.summarise(threads, 0, terms ? &whole : nullptr, terms);
      chunk_summary* const chunks = summaries_of(range, row);
      if (terms) {
        if (threadIdx.x == 0) chunks[chunk].sum = found.sum;
        break;
      }
      if (threadIdx.x == 0) chunks[chunk] = found;
      meet(arrivals + row, range.per_row);
#pragma unroll 1
      for (int of_q = 0; of_q < 2; ++of_q) {
        const auto side = of_q ? &chunk_summary::q : &chunk_summary::p;
        row_total own{};
        // Past the first-level cache, since other blocks of this launch wrote them.
        if (threadIdx.x < range.per_row) {
          const row_total& written = chunks[threadIdx.x].*side;
          own = {__ldcg(&written.sum), __ldcg(&written.shift)};
        }
        const row_total total = merged(threads, own, job.format.logits);
        if (threadIdx.x == 0) whole.*side = total;
      }
      __syncthreads();
    }
    __syncthreads();
  }
}

/// Merges runs of a row's summaries into one each, as if the run were a chunk.
///
/// Mapping: a thread a summary, and a group a run.
template <class T>
__global__ void __launch_bounds__(chunked_rows::merged_at_once)
    merge_chunks(const rowwise_job<T> job, const chunked_rows from, const chunked_rows to,
                 int log2_group, measure::finisher finish, bad_rows bad) {
  group threads(log2_group);
  const bool logits = job.format.logits;
  const unsigned run = blockIdx.x * threads.per_block() + threads.index(), runs = to.per_row;
  const std::int64_t row = run / runs;
  const std::int64_t chunk = std::int64_t{run % runs} * threads.size() + threads.rank();
  const bool present = row < from.rows && chunk < from.per_row;
  const chunk_summary own = present ? from.summaries[row * from.per_row + chunk] : chunk_summary{};
  const row_total p = merged(threads, own.p, logits), q = merged(threads, own.q, logits);
  // One side of a run may be empty in a row that is not. Its masses are then 0.
  const auto divisor = [](row_total total) { return total.sum == 0 ? row_total{1, 0} : total; };
  double part = 0;
  measure::visit_sum(present ? job.measure : measure_choice{-1}, [&](auto chosen) {
    part = measure::part_of_row(chosen, own, divisor(p), divisor(q), logits);
  });
  const double sum = threads.sum(part);
  if (threads.rank() != 0 || !present) return;
  to.summaries[run] = {p, q, sum};
  if (runs == 1 && job.out.size > 0)
    write_result(job.out, row, static_cast<T>(finish(sum)), p, q, bad);
}

}  // namespace

template <class T>
void launch<T>::short_rows(const device& gpu, const rowwise_job<T>& job, bad_rows bad) {
  const tile_job<T> tiles(job, gpu.tuned(), job.p.columns);
  const unsigned blocks = ceil_div(job.out.size, tiles.layout.rows);
  compare_short_rows<<<blocks, tiles.threads(), tiles.shared_bytes(), gpu.stream()>>>(
      tiles, measure::finisher::of(job), bad);
  check_launch("starting to compare rows");
}

template <class T>
void launch<T>::chunks(const device& gpu, const rowwise_job<T>& job, const chunk_range& range,
                       const chunk_summary* totals, bool terms) {
  const tile_job<T> tiles(job, gpu.tuned(), range.chunk_bins);
  const unsigned blocks = range.all.rows * range.per_row;
  summarise_chunks<<<blocks, tiles.threads(), tiles.shared_bytes(), gpu.stream()>>>(tiles, range,
                                                                                    totals, terms);
  check_launch("starting to compare long rows");
}

template <class T>
bool launch<T>::held_chunks(const device& gpu, const rowwise_job<T>& job, const chunk_range& range,
                            buffer& arrivals) {
  const tile_job<T> tiles(job, gpu.tuned(), range.chunk_bins);
  const auto kernel = summarise_held_chunks<T>;
  int resident = 0;
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, kernel, tiles.threads(),
                                                      tiles.shared_bytes()),
        "counting the blocks that fit");
  const std::int64_t rows_at_once =
      std::min<std::int64_t>(range.all.rows, resident * gpu.multiprocessors() / range.per_row);
  if (!gpu.launches_cooperatively() || rows_at_once == 0 || range.per_row > tiles.threads())
    return false;

  unsigned* counts = arrivals.reserve<unsigned>(range.all.rows);
  gpu.fill(counts, 0, range.all.rows);
  const void* arguments[] = {&tiles, &range, &counts};
  const cudaError_t status = cudaLaunchCooperativeKernel(
      reinterpret_cast<const void*>(kernel), rows_at_once * range.per_row, tiles.threads(),
      const_cast<void**>(arguments), tiles.shared_bytes(), gpu.stream());
  // A process that shares the card may be allowed fewer multiprocessors than it sees.
  if (status == cudaErrorCooperativeLaunchTooLarge) {
    (void)cudaGetLastError();
    return false;
  }
  check(status, "starting to compare long rows");
  return true;
}

template <class T>
const chunk_summary* launch<T>::merge(const device& gpu, const rowwise_job<T>& job,
                                      chunked_rows rows, bad_rows bad) {
  constexpr int block = chunked_rows::merged_at_once;
  for (; rows.per_row > 1; rows = rows.above()) {
    const unsigned threads = std::bit_ceil<unsigned>(math::min<std::int64_t>(rows.per_row, block));
    const unsigned blocks = ceil_div(rows.rows * rows.above().per_row, block / threads);
    merge_chunks<<<blocks, block, 0, gpu.stream()>>>(
        job, rows, rows.above(), std::countr_zero(threads), measure::finisher::of(job), bad);
    check_launch("starting to merge long rows");
  }
  return rows.summaries;
}

template <class T>
void launch<T>::store(const device& gpu, const rowwise_job<T>& job, T* masses, buffer& summaries,
                      bad_rows bad) {
  const tile_shape<T> shape(gpu.tuned());
  const bool chunked = job.p.columns > shape.values;
  const int bins = chunked ? shape.chunk_bins(job.p.columns) : static_cast<int>(job.p.columns);
  const std::int64_t per_row = ceil_div(job.p.columns, bins);
  chunk_range range{{job.p.rows, per_row, nullptr}, bins, 0, static_cast<unsigned>(per_row)};
  const chunk_summary* totals = nullptr;
  if (chunked) {
    range.all.summaries = summaries.reserve<chunk_summary>(range.all.tree_size());
    chunks(gpu, job, range, nullptr, false);
    totals = merge(gpu, job, range.all, bad);
  }
  const tile_job<T> tiles(job, gpu.tuned(), bins);
  const unsigned blocks = ceil_div(job.p.rows, tiles.layout.rows) * per_row;
  store_masses<<<blocks, tiles.threads(), tiles.shared_bytes(), gpu.stream()>>>(
      tiles, range, totals, masses, bad);
  check_launch("normalising rows");
}

template struct launch<float>;
template struct launch<double>;

}  // namespace kullback::cuda::rowwise
