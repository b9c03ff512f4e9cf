#include "kernels/cuda/rowwise/segments.cuh"

namespace kullback::cuda::rowwise {
namespace {

constexpr int run_length = segmented_rows::merged_at_once, warps = 4;

/// Merges runs of a row's summaries into one each, as if the run were a chunk.
///
/// Mapping: a thread a summary, and a warp a run.
__global__ void __launch_bounds__(32 * warps)
    merge_segments(const rowwise_job job, const segmented_rows from, const segmented_rows to,
                   pass made_by, measure::finisher finish, bad_rows bad) {
  __shared__ chunk_summary slots[warps][run_length];
  const int warp = warp_in_block();
  chunk_summary* const own = slots[warp];
  const unsigned run = blockIdx.x * warps + warp, runs = to.per_row;
  const std::int64_t row = run / runs, first = std::int64_t{run % runs} * run_length;
  if (row >= from.rows) return;
  const bool writes = runs == 1 && job.out.data != nullptr && lane_index() == 0;
  if (!job.includes(row)) {
    if (writes) write_row(job, row, {});
    return;
  }
  const int count = math::min<std::int64_t>(run_length, from.per_row - first);
  if (lane_index() < count)
    own[lane_index()] = from.summaries[row * from.per_row + first + lane_index()];
  merge(own, count, job, made_by);
  if (lane_index() == 0) to.summaries[run] = *own;
  if (writes) write_result(job, row, own->p, own->q, finish(own->sum), bad);
}

}  // namespace

const chunk_summary* launch_merge(const device& gpu, const rowwise_job& job, segmented_rows rows,
                                  bad_rows bad) {
  const pass made_by = segment_range::whole_rows(job).first_pass;
  for (; rows.per_row > 1; rows = rows.above()) {
    const unsigned blocks = ceil_div(rows.rows * rows.above().per_row, warps);
    merge_segments<<<blocks, 32 * warps, 0, gpu.stream()>>>(job, rows, rows.above(), made_by,
                                                            measure::finisher::of(job), bad);
    check_launch("starting to merge long rows");
  }
  return rows.summaries;
}

}  // namespace kullback::cuda::rowwise
