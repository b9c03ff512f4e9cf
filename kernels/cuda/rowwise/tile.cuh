#pragma once

#include "kernels/cuda/loader/row_part.cuh"
#include "kernels/cuda/rowwise/segments.cuh"

namespace kullback::cuda::rowwise {

/// What a launch works out once for its tiles.
template <class T>
struct tile_job : rowwise_job {
  int tile_bins;
  int log2_group;
  copy_plan p_plan, q_plan;
  bool same_input;
  measure::measure_facts facts;
  /// Without a logarithm, a mass that underflows does no harm. Nor does it against itself.
  bool keeps_logs = facts.logs.any() && !same_input;
  measure::finisher finish;
  int tile_bytes;

  /// For rows, or chunks of rows, of this many bins, each shared by so many threads.
  tile_job(const rowwise_job& job, const tuning& tuned, int bins, unsigned sharers)
      : rowwise_job(job),
        tile_bins(bins),
        log2_group(std::countr_zero(sharers)),
        p_plan(copy_plan::of<T>(job.p, bins, sharers, tuned)),
        q_plan(copy_plan::of<T>(job.q, bins, sharers, tuned)),
        same_input(job.has_one_input()),
        facts(measure::measure_facts::of(job.measure)),
        finish(measure::finisher::of(job)),
        tile_bytes(p_plan.bytes + (same_input ? 0 : q_plan.bytes)) {}

  constexpr int tile_rows() const { return log2_group < 5 ? 32 >> log2_group : 1; }

  /// A block is one tile of many warps, or as many tiles of one warp as fit.
  int tiles_in_block(const tile_shape<T>& shape) const {
    constexpr int most_bytes = 47 << 10;
    return log2_group > 5 ? 1 : std::min(shape.threads / 32, most_bytes / tile_bytes);
  }
  int tile_threads() const { return std::max(32, 1 << log2_group); }
};

/// A tile of both inputs in shared memory, and the row of the thread's group there.
template <class T>
class tile {
 public:
  /// Unless it `copies`, the same place must have been copied last, and not changed since.
  /// `log2_group` is the job's, and is given so that it can be a constant.
  __device__ __forceinline__ tile(const tile_job<T>& job, const tile_place& place, int log2_group,
                                  bool has_row, bool copies = true)
      : job_(job), place_(place), threads_(log2_group), bins_(has_row ? place.bins : 0) {
    char* const memory =
        dynamic_shared_memory() + (threads_.spans_warps() ? 0 : warp_in_block() * job.tile_bytes);
    tile_place copied = place;
    if (!copies) copied.rows = copied.bins = 0;
    p_row_ = q_row_ = stage<T>(memory, job.p, copied, job.p_plan, threads_);
    if (!job.same_input)
      q_row_ = stage<T>(memory + job.p_plan.bytes, job.q, copied, job.q_plan, threads_);
    await_copies(threads_);
  }

  /// Gives each thread the summary of its group's row, under `*whole` in a pass that needs that.
  /// Any pass but that of totals uses the tile up.
  ///
  /// If the measure defers, wants_exponents(summary) says whether the tile needs those, and
  /// take(their total) is then called.
  template <class Wants, class Take>
  __device__ __forceinline__ chunk_summary summarise(pass step, const chunk_summary* whole,
                                                     Wants wants_exponents, Take take) {
    row_part<T> p = p_part(), q = q_part();
    const bool keeps_logs = job_.keeps_logs;
    const auto normalise = [&](row_part<T>& part, row_total chunk_summary::*side) {
      whole != nullptr ? part.normalise(whole->*side, keeps_logs)
                       : part.normalise(threads_, step != pass::totals);
    };
    normalise(p, &chunk_summary::p);
    job_.same_input ? q.follow(p) : normalise(q, &chunk_summary::q);
    if (step == pass::totals) return {p.total(), q.total(), 0};

    T lacking = 0, sum = 0;
    if (job_.facts.defers | p.needs_encoding(keeps_logs) | q.needs_encoding(keeps_logs)) {
      p.encode(keeps_logs);
      if (job_.same_input) q.follow(p);
      if (!job_.same_input) q.encode(keeps_logs);
      if (keeps_logs && !job_.facts.logs.by_term) lacking = p.take_logs(q, job_.facts.logs);
    }
    measure::visit_sum(job_.measure, [&](auto chosen) { sum = p.sum_terms(chosen, q); });
    const chunk_summary found{p.total(), q.total(), threads_.sum(sum + lacking)};
    if (wants_exponents(found))
      take(p.total_exponents(measure::deferring(job_.measure), q, threads_));
    return found;
  }

  /// Writes the first input's stored masses as adjacent rows, and gives each thread the total of
  /// its group's row.
  __device__ __forceinline__ row_total store(const row_total* whole, T* masses) {
    row_part<T> part = p_part();
    whole != nullptr ? part.normalise(*whole, false) : part.normalise(threads_, true);
    part.encode(job_.facts.logs.any());
    threads_.synchronize();
    const unsigned bins = place_.bins, count = place_.rows * bins;
    if (job_.log2_group >= 5) {
      for (unsigned bin = threads_.rank(); bin < bins; bin += threads_.size())
        masses[bin] = p_row_[bin];
      return part.total();
    }
    const auto* memory = reinterpret_cast<const T*>(dynamic_shared_memory());
    const int own_start = p_row_ - memory;
    for (unsigned index = lane_index(); index - lane_index() < count; index += 32) {
      const int start = __shfl_sync(all_lanes, own_start, index / bins << job_.log2_group);
      if (index < count) masses[index] = memory[start + index % bins];
    }
    return part.total();
  }

  __device__ bool any(bool value) const { return threads_.any_around(value); }
  __device__ bool leads_group() const { return threads_.rank() == 0; }

 private:
  __device__ __forceinline__ row_part<T> p_part() const {
    return {threads_, p_row_, bins_,        threads_.size() == 1 && job_.p_plan.aligned,
            job_.p,   place_, job_.p_format};
  }
  __device__ __forceinline__ row_part<T> q_part() const {
    return {threads_, q_row_, bins_,        threads_.size() == 1 && job_.q_plan.aligned,
            job_.q,   place_, job_.q_format};
  }

  const tile_job<T>& job_;
  const tile_place& place_;
  group threads_;
  int bins_;
  T *p_row_, *q_row_;
};

}  // namespace kullback::cuda::rowwise
