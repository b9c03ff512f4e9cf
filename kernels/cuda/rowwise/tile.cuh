#pragma once

#include "kernels/cuda/loader/row_part.cuh"
#include "kernels/cuda/rowwise/launch.hpp"
#include "kernels/measures/list.hpp"

namespace kullback::cuda::rowwise {

/// What a launch works out once for its blocks.
template <class T>
struct tile_job : rowwise_job<T> {
  tile_layout layout;
  copy_plan p_plan, q_plan;
  bool same_input;
  measure::log_sides logs;

  /// For rows, or chunks of rows, of this many bins.
  tile_job(const rowwise_job<T>& job, const tuning& tuned, int bins)
      : rowwise_job<T>(job),
        layout(tile_layout::of(tile_shape<T>(tuned), bins,
                               lies_by_column(job.p) || lies_by_column(job.q))),
        p_plan(copy_plan::of<T>(job.p, layout)),
        q_plan(copy_plan::of<T>(job.q, layout)),
        same_input(same_rows(job.p, job.q)),
        logs(measure::measure_facts::of(job.measure).logs) {}

  unsigned threads() const { return layout.rows << layout.log2_group; }
  std::size_t shared_bytes() const { return (same_input ? 1 : 2) * layout.values() * sizeof(T); }
};

/// A block's part of both inputs, loaded into shared memory.
template <class T>
class tile {
 public:
  __device__ __forceinline__ tile(const tile_job<T>& job, matrix_view<const T> p,
                                  matrix_view<const T> q)
      : job_(job), p_(p), q_(q) {
    stage(staged(0), p, job.p_plan, job.layout);
    if (!job.same_input) stage(staged(1), q, job.q_plan, job.layout);
    await_tiles();
  }

  /// Gives each thread the summary of its group's row. `whole`, if not null, has the totals to
  /// normalise by. Summing the terms uses the tile up.
  __device__ __forceinline__ measure::chunk_summary summarise(group& threads, int row,
                                                              const measure::chunk_summary* whole,
                                                              bool with_terms) const {
    row_part<T> p = load(threads, 0, p_, row, whole != nullptr ? &whole->p : nullptr, with_terms);
    row_part<T> q = job_.same_input ? p
                                    : load(threads, 1, q_, row,
                                           whole != nullptr ? &whole->q : nullptr, with_terms);
    if (!with_terms) return {p.total(), q.total(), 0};

    T lacking = 0, sum = 0;
    // Without a logarithm, a mass that underflows does no harm. Nor does it against itself.
    const bool keeps_logs = job_.logs.any() && !job_.same_input;
    if (p.needs_encoding(keeps_logs) || q.needs_encoding(keeps_logs)) {
      p.encode(keeps_logs);
      if (job_.same_input) q = p;
      if (!job_.same_input) q.encode(keeps_logs);
      if (keeps_logs) lacking = p.take_logs(q, job_.logs);
    }
    measure::visit_sum(job_.measure, [&](auto chosen) { sum = p.sum_terms(chosen, q); });
    return {p.total(), q.total(), threads.sum(sum + lacking)};
  }

  /// Writes the first input's stored masses as adjacent rows, and gives each thread the total of
  /// its group's row.
  __device__ __forceinline__ row_total store(group& threads, int row, const row_total* whole,
                                             T* masses) const {
    row_part<T> part = load(threads, 0, p_, row, whole, true);
    part.encode(job_.logs.any());
    __syncthreads();
    const unsigned bins = p_.columns, count = p_.rows * bins;
    for (unsigned index = threadIdx.x; index < count; index += blockDim.x)
      masses[index] = staged(0)[index / bins * job_.layout.pitch + index % bins];
    return part.total();
  }

 private:
  __device__ __forceinline__ row_part<T> load(group& threads, int side, matrix_view<const T> source,
                                              int row, const row_total* whole,
                                              bool for_terms) const {
    if (row >= source.rows) source.columns = 0;
    row_part<T> part(threads, staged(side) + row * job_.layout.pitch, source.row(row), job_.format);
    part.normalise(threads, whole, for_terms);
    return part;
  }

  __device__ T* staged(int side) const {
    extern __shared__ quad<float> shared_quads[];
    return reinterpret_cast<T*>(shared_quads) + side * job_.layout.values();
  }

  const tile_job<T>& job_;
  matrix_view<const T> p_, q_;
};

}  // namespace kullback::cuda::rowwise
