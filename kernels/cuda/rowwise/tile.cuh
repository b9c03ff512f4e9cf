#pragma once

#include "kernels/cuda/rowwise/row_part.cuh"
#include "kernels/measures/list.hpp"

namespace kullback::cuda::rowwise {

/// What a launch works out once for its blocks.
template <class T>
struct tile_job : rowwise_job<T> {
  tile_layout layout;
  copy_plan p_plan, q_plan;
  bool same_input;
  bool takes_log_of_p = false, takes_log_of_q = false;

  /// For rows, or chunks of rows, of this many bins.
  tile_job(const rowwise_job<T>& job, const tuning& tuned, int bins)
      : rowwise_job<T>(job),
        layout(tile_layout::of(tile_shape<T>(tuned), bins,
                               lies_by_column(job.p) || lies_by_column(job.q))),
        p_plan(copy_plan::of(job.p, layout)),
        q_plan(copy_plan::of(job.q, layout)),
        same_input(job.one_input()) {
    measure::list::visit(job.measure, [&](auto chosen) {
      takes_log_of_p = chosen.takes_log_of_p;
      takes_log_of_q = chosen.takes_log_of_q;
    });
  }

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
    const auto normalised = [&](int side, matrix_view<const T> source, const row_total* total) {
      if (row >= source.rows) source.columns = 0;
      row_part<T> part(threads, staged(side) + row * job_.layout.pitch, source.row(row),
                       job_.format);
      part.normalise(threads, total, with_terms);
      return part;
    };
    row_part<T> p = normalised(0, p_, whole != nullptr ? &whole->p : nullptr);
    row_part<T> q = job_.same_input ? p : normalised(1, q_, whole != nullptr ? &whole->q : nullptr);
    if (!with_terms) return {p.total(), q.total(), 0};

    double losses = 0;
    // Without a logarithm, a mass that underflows does no harm. Nor does it against itself.
    if ((job_.takes_log_of_p || job_.takes_log_of_q) && !job_.same_input &&
        (p.may_reach_floor() || q.may_reach_floor())) {
      p.write_guarded_masses();
      q.write_guarded_masses();
      if (job_.takes_log_of_q) losses += q.floor_losses(p);
      if (job_.takes_log_of_p) losses += p.floor_losses(q);
    }
    T sum = 0;
    measure::visit_sum(job_.measure,
                       [&]<class Measure>(Measure) { sum = p.template sum_terms<Measure>(q); });
    return {p.total(), q.total(), threads.sum(sum + static_cast<T>(losses))};
  }

 private:
  __device__ T* staged(int side) const {
    extern __shared__ quad<float> shared_quads[];
    return reinterpret_cast<T*>(shared_quads) + side * job_.layout.values();
  }

  const tile_job<T>& job_;
  matrix_view<const T> p_, q_;
};

}  // namespace kullback::cuda::rowwise
