#include "kernels/cuda/rowwise/row_part.cuh"

namespace kullback::cuda::rowwise {
namespace {

using measure::chunk_summary;

constexpr int finish_threads = 512;
// The most blocks that fit a multiprocessor without spilling registers.
template <class T>
constexpr int resident_blocks = sizeof(T) == 4 ? 4 : 3;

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
/// Mapping: a block stages as many rows as give each thread up to 64 bytes of each input, from one
///          thread a row to the whole block.
/// Bound:   memory. Each bin is read once; the totals and terms come from shared memory.
template <class T>
__global__ void __launch_bounds__(block_threads, resident_blocks<T>)
    compare_short_rows(const tile_job<T> job, measure::finisher finish, bad_rows bad) {
  group threads(job.layout.log2_group);
  const std::int64_t first = std::int64_t{blockIdx.x} * job.layout.rows();
  const int rows = math::min<std::int64_t>(job.layout.rows(), job.out.size - first);
  const chunk_summary row =
      summarise(job, threads, job.p.slice(first, rows), job.q.slice(first, rows), nullptr, true);
  if (threads.rank() == 0 && threads.index() < rows) {
    write_result(job.out, first + threads.index(), finish(static_cast<T>(row.sum)), row.p, row.q,
                 bad);
  }
}

/// The chunks of a launch, numbered through all its rows.
struct chunk_range {
  chunked_rows all;
  std::int64_t first_chunk;  ///< In its row.
  unsigned per_row;
  unsigned count;

  __device__ chunk_summary& summary(unsigned row, unsigned chunk) const {
    return all.chunks[row * all.chunks_per_row + first_chunk + chunk];
  }

  template <class T>
  __device__ matrix_view<const T> values(matrix_view<const T> input, unsigned row,
                                         unsigned chunk) const {
    const std::int64_t bin = std::int64_t{chunk} * all.chunk_bins;
    return {&input(row, bin), 1, math::min<std::int64_t>(all.chunk_bins, input.columns - bin), 0,
            input.column_stride};
  }
};

/// Summarises each chunk under its own totals, for a measure with a chain rule.
///
/// Mapping: a block a chunk. Column-major inputs go down the rows first, so that blocks which share
///          sectors run together.
/// Bound:   memory. Each bin is read once.
template <class T>
__global__ void __launch_bounds__(block_threads, resident_blocks<T>)
    summarise_chunks(const tile_job<T> job, const chunk_range range) {
  group threads(std::countr_zero(unsigned{block_threads}));
  const bool by_column = job.p_plan.by_column || job.q_plan.by_column;
  const unsigned run = by_column ? range.all.rows : range.per_row;
  const unsigned outer = blockIdx.x / run, inner = blockIdx.x % run;
  const unsigned row = by_column ? inner : outer, chunk = by_column ? outer : inner;
  const chunk_summary summary = summarise(job, threads, range.values(job.p, row, chunk),
                                          range.values(job.q, row, chunk), nullptr, true);
  if (threadIdx.x == 0) range.summary(row, chunk) = summary;
}

/// Counts a chunk's totals in. The row's last chunk merges them all, then counts once more.
__device__ void publish_totals(group& threads, const chunked_rows& all, unsigned row, bool logits) {
  bool last = false;
  if (threadIdx.x == 0) {
    __threadfence();
    last = atomicAdd(&all.arrivals[row], 1) + 1 == all.chunks_per_row;
    __threadfence();
  }
  if (!__syncthreads_or(last)) return;
  const chunk_summary* chunks = all.chunks + row * all.chunks_per_row;
  const row_total p = merged(threads, chunks, all.chunks_per_row, &chunk_summary::p, logits);
  const row_total q = merged(threads, chunks, all.chunks_per_row, &chunk_summary::q, logits);
  if (threadIdx.x == 0) {
    all.totals[row] = {p, q, 0};
    __threadfence();
    atomicAdd(&all.arrivals[row], 1);
  }
}

__device__ void await_totals(const chunked_rows& all, unsigned row) {
  if (threadIdx.x == 0) {
    while (*static_cast<volatile unsigned*>(&all.arrivals[row]) <= all.chunks_per_row) {
    }
    __threadfence();
  }
  __syncthreads();
}

/// The same for a measure whose terms need the whole row's totals first.
///
/// Mapping: the block with ticket t totals chunk t, then sums the terms of chunk t - lag. The lag
///          is a little over a row, so the second read comes from the L2 cache if the row fits it.
///          A block waits only for lower tickets, whose blocks are running, so none waits for ever.
template <class T>
__global__ void __launch_bounds__(block_threads, resident_blocks<T>)
    summarise_chunks_twice(const tile_job<T> job, const chunk_range range, passes wanted,
                           unsigned lag) {
  group threads(std::countr_zero(unsigned{block_threads}));
  __shared__ unsigned ticket;
  if (threadIdx.x == 0) ticket = atomicInc(&range.all.arrivals[range.all.rows], gridDim.x - 1);
  __syncthreads();
#pragma unroll 1
  for (int terms = wanted == passes::terms; terms <= (wanted != passes::totals); ++terms) {
    const unsigned index = terms ? ticket - lag : ticket;
    if (index >= range.count) continue;
    const unsigned row = index / range.per_row, chunk = index % range.per_row;
    if (terms) await_totals(range.all, row);
    const chunk_summary summary =
        summarise(job, threads, range.values(job.p, row, chunk), range.values(job.q, row, chunk),
                  terms ? &range.all.totals[row] : nullptr, terms);
    if (threadIdx.x == 0) {
      chunk_summary& kept = range.summary(row, chunk);
      if (terms) {
        kept.sum = summary.sum;
      } else {
        kept = summary;
      }
    }
    if (!terms) publish_totals(threads, range.all, row, job.format.logits);
  }
}

/// Each row's result from its chunks' summaries, by a group of threads a row.
template <class T>
__global__ void __launch_bounds__(finish_threads, 1)
    finish_long_rows(const rowwise_job<T> job, const chunked_rows all, int log2_group,
                     measure::finisher finish, bad_rows bad) {
  group threads(log2_group);
  const bool logits = job.format.logits;
  const std::int64_t row = std::int64_t{blockIdx.x} * threads.per_block() + threads.index();
  const std::int64_t count = row < all.rows ? all.chunks_per_row : 0;
  const chunk_summary* chunks = all.chunks + row * count;
  const row_total p = merged(threads, chunks, count, &chunk_summary::p, logits);
  const row_total q = merged(threads, chunks, count, &chunk_summary::q, logits);
  measure::compensated_sum<double> sum;
#pragma unroll 1
  for (std::int64_t chunk = threads.rank(); chunk < count; chunk += threads.size()) {
    measure::list::visit(job.measure, [&]<class Measure>(Measure) {
      add_term(sum, measure::part_of_row<Measure>(chunks[chunk], p, q, logits));
    });
  }
  const double total = threads.sum(sum.value);
  if (threads.rank() == 0 && row < all.rows) {
    write_result(job.out, row, static_cast<T>(finish(total)), p, q, bad);
  }
}

template <class T>
__global__ void gather_values(vector_view<const T> source, T* target) {
  const std::int64_t index = std::int64_t{blockIdx.x} * block_threads + threadIdx.x;
  if (index < source.size) target[index] = source[index];
}

}  // namespace

template <class T>
void launch<T>::short_rows(const device& gpu, const rowwise_job<T>& job, bad_rows bad) {
  const tile_job<T> tiles(job, job.p.columns);
  const unsigned blocks = ceil_div(job.out.size, tiles.layout.rows());
  compare_short_rows<<<blocks, block_threads, tiles.shared_bytes(), gpu.stream()>>>(
      tiles, measure::finisher_at(job.measure, job.units_per_nat), bad);
  check_launch("starting to compare rows");
}

template <class T>
void launch<T>::chunks(const device& gpu, const rowwise_job<T>& job, const chunked_rows& rows,
                       std::int64_t first_chunk, passes wanted) {
  const tile_job<T> tiles(job, tile_values<T>);
  const unsigned per_row = ceil_div(job.p.columns, rows.chunk_bins);
  const chunk_range range{rows, first_chunk, per_row, static_cast<unsigned>(rows.rows * per_row)};
  if (wanted == passes::chained) {
    summarise_chunks<<<range.count, block_threads, tiles.shared_bytes(), gpu.stream()>>>(tiles,
                                                                                         range);
  } else {
    // The margin lets a row's totals be merged before they are wanted.
    const unsigned lag = wanted == passes::totals_then_terms ? per_row + gpu.multiprocessors() : 0;
    summarise_chunks_twice<<<range.count + lag, block_threads, tiles.shared_bytes(),
                             gpu.stream()>>>(tiles, range, wanted, lag);
  }
  check_launch("starting to compare long rows");
}

template <class T>
void launch<T>::finish(const device& gpu, const rowwise_job<T>& job, const chunked_rows& rows,
                       bad_rows bad) {
  const unsigned threads =
      std::bit_ceil<unsigned>(math::min<std::int64_t>(rows.chunks_per_row, finish_threads));
  const unsigned blocks = ceil_div(rows.rows, finish_threads / threads);
  finish_long_rows<<<blocks, finish_threads, 0, gpu.stream()>>>(
      job, rows, std::countr_zero(threads), measure::finisher_at(job.measure, job.units_per_nat),
      bad);
  check_launch("starting to merge long rows");
}

template <class T>
void launch<T>::gather(const device& gpu, vector_view<const T> source, T* target) {
  const unsigned blocks = ceil_div(source.size, block_threads);
  gather_values<<<blocks, block_threads, 0, gpu.stream()>>>(source, target);
  check_launch("starting to fetch a bad row");
}

template struct launch<float>;
template struct launch<double>;

}  // namespace kullback::cuda::rowwise
