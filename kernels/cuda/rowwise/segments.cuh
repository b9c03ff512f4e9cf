#pragma once

#include "kernels/cuda/group.cuh"
#include "kernels/cuda/rowwise/launch.hpp"
#include "kernels/measures/exponents.hpp"
#include "kernels/measures/row_gradient.hpp"

// What the kernels share: writing results, merging summaries, and finding a block's segment.

namespace kullback::cuda::rowwise {

using measure::chunk_summary;
using measure::row_total;

__device__ __forceinline__ void write_row(const rowwise_job& job, std::int64_t row,
                                          const saved_row& found) {
  if (job.out.type == element::float32) {
    job.out.as<float>()(row, 0) = static_cast<float>(found.result);
  } else {
    job.out.as<double>()(row, 0) = found.result;
  }
  if (job.saved.data != nullptr) job.saved[row] = found;
}

__device__ __forceinline__ void write_result(const rowwise_job& job, std::int64_t row, row_total p,
                                             row_total q, double result, bad_rows bad) {
  write_row(job, row, measure::saved_of(p, q, result));
  if ((p.sum > 0 && q.sum > 0) || bad.lowest == nullptr) return;
  const auto number = static_cast<unsigned long long>(bad.first_row + row);
  if (!(p.sum > 0)) atomicMin(&bad.lowest[0], number);
  if (!(q.sum > 0)) atomicMin(&bad.lowest[1], number);
}

/// A rate is the inverse temperature of logits, or 0 for weights. `measure` is -1 where sums just
/// add.
static __device__ __noinline__ void merge_at_rates(chunk_summary* slots, int count, int measure,
                                                   double p_rate, double q_rate) {
  __syncwarp();
  const comparison_rules rules{{measure}, 1, {0, p_rate > 0, p_rate}, {0, q_rate > 0, q_rate}};
  warp_group threads(32 - __clz(count - 1));
  const chunk_summary own = lane_index() < count ? slots[lane_index()] : chunk_summary{};
  const auto merged = [&](row_total part, row_format format) {
    const double shift = threads.max(part.needed_shift());
    return row_total{threads.sum(part.sum_at(shift, format)), shift};
  };
  const row_total p = merged(own.p, rules.p_format), q = merged(own.q, rules.q_format);
  // One side of a run may be empty in a row that is not. Its masses are then 0.
  const auto divisor = [](row_total total) { return total.sum == 0 ? row_total{1, 0} : total; };
  double part = own.sum;
  if (measure >= 0) {
    bool keeps_logs = false;
    measure::visit_sum(rules.measure, [&]<class Measure>(Measure) {
      keeps_logs = measure::log_sides_of<Measure>().any();
    });
    const measure::chunk_shares shares(own, divisor(p), divisor(q), rules, keeps_logs);
    measure::visit_sum(rules.measure, [&]<class Measure>(Measure chosen) {
      if constexpr (measure::has_chain_rule<Measure>)
        part = measure::part_of_row(chosen, shares, own.sum);
    });
  }
  const double sum = threads.sum(lane_index() < count ? part : 0);
  __syncwarp();
  if (lane_index() == 0) *slots = {p, q, sum};
  __syncwarp();
}

/// A warp merges up to 32 summaries in shared memory into the first, as if they were one chunk.
__device__ __forceinline__ void merge(chunk_summary* slots, int count,
                                      const comparison_rules& rules, pass made_by) {
  const auto rate = [](row_format format) {
    return format.logits ? format.inverse_temperature : 0;
  };
  const bool of_exponents = made_by == pass::exponents;
  merge_at_rates(slots, count, made_by == pass::chained ? rules.measure.index : -1,
                 rate(of_exponents ? measure::exponent_format(rules.measure) : rules.p_format),
                 rate(rules.q_format));
}

/// The row and the bins of a launch's view that fall to this block.
struct segment {
  std::int64_t row, first_bin, bins;
  unsigned index;

  __device__ segment(const rowwise_job& job, const segment_range& range)
      : row(blockIdx.x / range.per_row), index(blockIdx.x % range.per_row) {
    first_bin = index * range.segment_bins;
    bins = math::min(range.segment_bins, job.p.columns - first_bin);
  }

  __device__ chunk_summary* summaries(const segment_range& range) const {
    return range.all.summaries + row * range.all.per_row + range.first_segment;
  }

  /// Returns whether the row is masked, and then writes its result if no later kernel will.
  __device__ bool skips(const rowwise_job& job, const segment_range& range) const {
    if (job.includes(row)) return false;
    if (range.all.summaries == nullptr && threadIdx.x == 0) write_row(job, row, {});
    return true;
  }
};

}  // namespace kullback::cuda::rowwise
