#pragma once

#include "kernels/cuda/rowwise/group.cuh"
#include "kernels/cuda/rowwise/staging.cuh"
#include "kernels/measures/list.hpp"

namespace kullback::cuda::rowwise {

using measure::row_total;

/// One thread's part of a staged row: every `group`-th quad, which no other thread touches.
template <class T>
class row_part {
  static constexpr int width = quad<T>::size;
  using bits = std::make_unsigned_t<math::bits_of<T>>;

 public:
  /// `source` is the row in global memory; it is empty for a group that has no row.
  __device__ row_part(const group& threads, T* staged_row, vector_view<const T> source,
                      row_format format)
      : staged_(staged_row),
        source_(source),
        format_(format),
        first_(threads.rank() * width),
        step_(threads.size() * width),
        bins_(source.size) {
    if (bins_ % width != 0 && threads.rank() == (bins_ / width & (threads.size() - 1))) {
      const T empty = format.logits ? -math::infinity : 0;
#pragma unroll 1
      for (int bin = bins_; bin % width != 0; ++bin) staged_[bin] = empty;
    }
  }

  /// Checks the row and normalises it: on its own, or by `*whole` if it is a chunk of that.
  __device__ __forceinline__ void normalise(group& threads, const row_total* whole) {
    if (whole != nullptr) total_ = {__ldcg(&whole->sum), __ldcg(&whole->shift)};
    T peak = 0;
    if (format_.logits) {
      peak = -math::infinity;
      for_each([&](T& logit, int) { peak = fmax(peak, logit); });
      peak = whole != nullptr ? static_cast<T>(total_.shift) : threads.max(peak);
      rewrite([&](T logit, int) { return measure::weight_of_logit(logit, peak); });
    } else if (format_.pseudocount != 0) {
      const T added = measure::pseudocount_as<T>(format_);
      rewrite([&](T value, int bin) {
        return bin >= bins_ ? 0 : value < 0 ? value : value + added;
      });
    }

    T sum = 0, least = 0;
    least_positive_ = ~bits{0};
#pragma unroll 1
    for (int bin = first_; bin < bins_; bin += step_) {
      const quad<T> weights = at(bin);
      sum += sum_of(weights);
      for (const T weight : weights.values) {
        least = fmin(least, weight);
        least_positive_ = math::min(least_positive_, key_of(weight));
      }
    }
    if (whole == nullptr) total_ = {threads.sum(least < 0 ? T(math::not_a_number) : sum), peak};
    sum_ = static_cast<T>(total_.sum);
    scale_ = total_.sum == 0 ? 0 : measure::scale_of(sum_);

    if (format_.logits) return;
    const bool extreme =
        total_.sum != 0 && (total_.shift != 0 || !measure::is_ordinary(sum_, format_));
    if (__syncthreads_or(extreme)) settle_extreme(threads, extreme, whole != nullptr);
  }

  /// Whether some mass of this part may be positive but under the floor.
  __device__ bool may_reach_floor() const {
    return sum_ > 0 &&
           least_positive_ < static_cast<bits>(math::to_bits(measure::floor_weight(sum_)));
  }

  __device__ void write_guarded_masses() {
    rewrite([&](T weight, int) { return measure::guarded_mass(weight, sum_, scale_); });
    sum_ = scale_ = 1;
  }

  template <class Measure>
  __device__ __forceinline__ T sum_terms(const row_part& q) const {
    T sum = 0;
#pragma unroll 1
    for (int bin = first_; bin < bins_; bin += step_) {
      const quad<T> p_weights = at(bin), q_weights = q.at(bin);
      for (int k = 0; k < width; ++k) {
        sum += Measure::term(p_weights.values[k] * scale_, q_weights.values[k] * q.scale_);
      }
    }
    return sum;
  }

  /// What terms lost by taking the log of this part's guarded masses.
  __device__ __forceinline__ double floor_losses(const row_part& other) const {
    double losses = 0;
    for_each_bin([&](int bin) {
      if (!measure::loses_to_floor(other.staged_[bin], staged_[bin])) return;
      const row_total part = measure::total_of_bin(source_[bin], format_);
      losses += other.staged_[bin] * measure::floor_loss<T>(total_, part, format_.logits);
    });
    return losses;
  }

  __device__ row_total total() const { return total_; }

 private:
  // Orders positive numbers by size, and puts zero last.
  __device__ static bits key_of(T weight) { return static_cast<bits>(math::to_bits(weight)) - 1; }

  __device__ static T sum_of(const quad<T>& x) {
    const T half = x.values[0] + x.values[1];
    return width == 2 ? half : half + (x.values[width - 2] + x.values[width - 1]);
  }

  __device__ quad<T>& at(int bin) const { return *reinterpret_cast<quad<T>*>(staged_ + bin); }

  template <bool Store = false, class Visit>
  __device__ __forceinline__ void for_each(Visit visit) const {
#pragma unroll 1
    for (int bin = first_; bin < bins_; bin += step_) {
      quad<T> copy = at(bin);
      for (int k = 0; k < width; ++k) visit(copy.values[k], bin + k);
      if constexpr (Store) at(bin) = copy;
    }
  }

  template <class Change>
  __device__ __forceinline__ void rewrite(Change change) const {
    for_each<true>([&](T& value, int bin) { value = change(value, bin); });
  }

  // For rare paths, where short code matters more than wide loads.
  template <class Visit>
  __device__ __forceinline__ void for_each_bin(Visit visit) const {
#pragma unroll 1
    for (int bin = first_; bin < bins_; bin += bin % width == width - 1 ? step_ - width + 1 : 1) {
      visit(bin);
    }
  }

  __device__ __forceinline__ void settle_extreme(group& threads, bool extreme, bool total_known) {
    row_total exact = total_known ? total_ : row_total{0, 0};
#pragma unroll 1
    for (int attempt = 0; attempt < 2 && !total_known; ++attempt) {
      if (attempt == 1) exact.shift = measure::shift_for(exact.sum);
      double sum = 0;
      for_each_bin([&](int bin) {
        sum += measure::shifted_weight(source_[bin], format_.pseudocount, exact.shift);
      });
      exact.sum = threads.sum(sum);
    }
    if (!extreme) return;
    for_each_bin([&](int bin) {
      staged_[bin] = measure::extreme_mass(source_[bin], format_.pseudocount, exact);
    });
    total_ = exact;
    sum_ = scale_ = 1;
    least_positive_ = 0;
  }

  T* staged_;
  vector_view<const T> source_;
  row_format format_;
  int first_, step_, bins_;
  row_total total_;
  T sum_, scale_;
  bits least_positive_;
};

/// What a launch works out once for its blocks.
template <class T>
struct tile_job : rowwise_job<T> {
  tile_layout layout;
  copy_plan p_plan, q_plan;
  bool same_input;
  bool takes_log_of_p = false, takes_log_of_q = false;

  tile_job(const rowwise_job<T>& job, int bins)
      : rowwise_job<T>(job),
        layout(tile_layout::of<T>(bins)),
        p_plan(copy_plan::of(job.p, layout)),
        q_plan(copy_plan::of(job.q, layout)),
        same_input(job.one_input()) {
    measure::list::visit(job.measure, [&](auto chosen) {
      takes_log_of_p = chosen.takes_log_of_p;
      takes_log_of_q = chosen.takes_log_of_q;
    });
  }

  std::size_t shared_bytes() const { return (same_input ? 1 : 2) * layout.values() * sizeof(T); }
};

/// Loads a tile of both inputs, and gives each thread the summary of its group's row.
/// `whole`, if not null, has the totals to normalise by.
template <class T>
__device__ __forceinline__ measure::chunk_summary summarise(const tile_job<T>& job, group& threads,
                                                            matrix_view<const T> p_tile,
                                                            matrix_view<const T> q_tile,
                                                            const measure::chunk_summary* whole,
                                                            bool with_terms) {
  extern __shared__ quad<float> shared_quads[];
  T* const p_staged = reinterpret_cast<T*>(shared_quads);
  T* const q_staged = p_staged + job.layout.values();
  stage(p_staged, p_tile, job.p_plan, job.layout);
  if (!job.same_input) stage(q_staged, q_tile, job.q_plan, job.layout);
  await_tiles();

  const int row = threads.index();
  if (row >= p_tile.rows) p_tile.columns = q_tile.columns = 0;
  row_part<T> p(threads, p_staged + row * job.layout.pitch, p_tile.row(row), job.format);
  p.normalise(threads, whole != nullptr ? &whole->p : nullptr);
  row_part<T> q = p;
  if (!job.same_input) {
    q = row_part<T>(threads, q_staged + row * job.layout.pitch, q_tile.row(row), job.format);
    q.normalise(threads, whole != nullptr ? &whole->q : nullptr);
  }
  if (!with_terms) return {p.total(), q.total(), 0};

  double losses = 0;
  // Without a logarithm, a mass that underflows does no harm. Nor does it against itself.
  if ((job.takes_log_of_p || job.takes_log_of_q) && !job.same_input &&
      (p.may_reach_floor() || q.may_reach_floor())) {
    p.write_guarded_masses();
    q.write_guarded_masses();
    if (job.takes_log_of_q) losses += q.floor_losses(p);
    if (job.takes_log_of_p) losses += p.floor_losses(q);
  }
  T sum = 0;
  measure::list::visit(job.measure,
                       [&]<class Measure>(Measure) { sum = p.template sum_terms<Measure>(q); });
  return {p.total(), q.total(), threads.sum(sum + static_cast<T>(losses))};
}

}  // namespace kullback::cuda::rowwise
