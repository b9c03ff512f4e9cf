#pragma once

#include "kernels/cuda/rowwise/tile.cuh"

// A thread has some 20 to 40 bins, so asking about each option costs it as much as several of them.
// The commonest jobs therefore get copies of the kernels in which the answers are constants. A copy
// does the same arithmetic, and so gives the same bits.

namespace kullback::cuda::rowwise {

struct any_job {
  template <class T>
  __device__ static const tile_job<T>& restated(const tile_job<T>& job) {
    return job;
  }
};

/// Two inputs of contiguous weights in the computed type, under the sum of this measure, with no
/// further option. A group has 2^Log2Group threads or, for 4, at most that.
template <class Measure, int Log2Group>
struct default_job {
  template <class T>
  static bool covers(const tile_job<T>& job) {
    bool is_summed = false;
    measure::visit_sum(job.measure,
                       [&]<class Summed>(Summed) { is_summed = std::is_same_v<Summed, Measure>; });
    return is_summed && std::max(job.log2_group, 4) == Log2Group && !job.same_input &&
           job.p_format == row_format{} && job.q_format == row_format{} &&
           job.p_plan.order != copy_plan::gathered && job.q_plan.order != copy_plan::gathered &&
           job.mask.data == nullptr && job.saved.data == nullptr;
  }

  /// The same job, in a form from which the compiler learns all that.
  template <class T>
  __device__ __forceinline__ static tile_job<T> restated(tile_job<T> job) {
    const auto restate = [](any_input& input, row_format& format, copy_plan& plan) {
      input.type = element_of<T>();
      input.column_stride = 1;
      format = {};
      plan.order = plan.order == copy_plan::one_span ? copy_plan::one_span : copy_plan::row_spans;
    };
    restate(job.p, job.p_format, job.p_plan);
    restate(job.q, job.q_format, job.q_plan);
    job.measure = {measure::list::position_of<Measure>};
    job.facts.logs = measure::log_sides_of<Measure>();
    job.keeps_logs = job.facts.logs.any();
    job.same_input = job.facts.defers = false;
    job.mask.data = nullptr;
    job.saved.data = nullptr;
    if (Log2Group > 4) job.log2_group = Log2Group;
    __builtin_assume(job.log2_group <= Log2Group);
    return job;
  }
};

/// Calls the visitor with what is known of the job, where its groups may be of these sizes.
template <int... Log2Groups, class T, class Visitor>
void visit_known(const tile_job<T>& job, const Visitor& visitor) {
  const auto tried = [&](auto known) { return known.covers(job) && (visitor(known), true); };
  if (!(tried(default_job<measure::kl, Log2Groups>()) || ...) &&
      !(tried(default_job<measure::js, Log2Groups>()) || ...))
    visitor(any_job());
}

}  // namespace kullback::cuda::rowwise
