#pragma once

#include "kernels/cuda/group.cuh"
#include "kernels/cuda/rowwise/staging.cuh"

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

  /// Checks the row and finds its scale: on its own, or by `*whole` if it is a chunk of that.
  /// Unless it is `for_terms`, the staged values stay as they are, to be normalised again.
  __device__ __forceinline__ void normalise(group& threads, const row_total* whole,
                                            bool for_terms) {
    if (whole != nullptr) total_ = *whole;
    T peak = 0, sum;
    if (format_.logits) {
      peak = whole != nullptr ? static_cast<T>(total_.shift) : threads.max(own_peak());
      sum = weigh(for_terms, [&](T logit, int) { return measure::weight_of_logit(logit, peak); });
    } else if (format_.pseudocount != 0) {
      const T added = measure::pseudocount_as<T>(format_);
      sum = weigh(for_terms, [&](T value, int bin) {
        return bin >= bins_ ? 0 : value < 0 ? value : value + added;
      });
    } else {
      sum = weigh(false, [](T value, int) { return value; });
    }
    if (whole == nullptr) total_ = {threads.sum(sum), peak};
    sum_ = static_cast<T>(total_.sum);
    scale_ = total_.sum == 0 ? 0 : measure::scale_of(sum_);

    if (format_.logits) return;
    const bool extreme =
        total_.sum != 0 && (total_.shift != 0 || !measure::is_ordinary(sum_, format_));
    if (!__syncthreads_or(extreme)) return;
    const row_total exact = whole != nullptr ? total_ : exact_total(threads);
    if (extreme) total_ = exact;
    if (extreme && for_terms) write_extreme_masses();
  }

  /// Whether some mass of this part may be positive but under the floor.
  __device__ bool may_reach_floor() const {
    return sum_ > 0 &&
           least_positive_ < static_cast<bits>(math::to_bits(measure::floor_weight(sum_)));
  }

  __device__ void write_guarded_masses() {
    weigh(true, [&](T weight, int) { return measure::guarded_mass(weight, sum_, scale_); });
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

  __device__ __forceinline__ T own_peak() const {
    T peak = -math::infinity;
#pragma unroll 1
    for (int bin = first_; bin < bins_; bin += step_) {
      const quad<T> logits = at(bin);
      for (const T logit : logits.values) peak = fmax(peak, logit);
    }
    return peak;
  }

  /// The sum of this part's weights, or NaN if one is negative. It notes the least positive one.
  template <class Weight>
  __device__ __forceinline__ T weigh(bool stores, Weight weight_of) {
    T sum = 0, least = 0;
    least_positive_ = ~bits{0};
#pragma unroll 1
    for (int bin = first_; bin < bins_; bin += step_) {
      quad<T> weights = at(bin);
      for (int k = 0; k < width; ++k) {
        const T weight = weights.values[k] = weight_of(weights.values[k], bin + k);
        least = fmin(least, weight);
        least_positive_ = math::min(least_positive_, key_of(weight));
      }
      sum += sum_of(weights);
      if (stores) at(bin) = weights;
    }
    return least < 0 ? T(math::not_a_number) : sum;
  }

  // For rare paths, where short code matters more than wide loads.
  template <class Visit>
  __device__ __forceinline__ void for_each_bin(Visit visit) const {
#pragma unroll 1
    for (int bin = first_; bin < bins_; bin += bin % width == width - 1 ? step_ - width + 1 : 1) {
      visit(bin);
    }
  }

  __device__ __forceinline__ row_total exact_total(group& threads) const {
    row_total exact{0, 0};
#pragma unroll 1
    for (int attempt = 0; attempt < 2; ++attempt) {
      if (attempt == 1) exact.shift = measure::shift_for(exact.sum);
      double sum = 0;
      for_each_bin([&](int bin) {
        sum += measure::shifted_weight(source_[bin], format_.pseudocount, exact.shift);
      });
      exact.sum = threads.sum(sum);
    }
    return exact;
  }

  __device__ __forceinline__ void write_extreme_masses() {
    for_each_bin([&](int bin) {
      staged_[bin] = measure::extreme_mass(source_[bin], format_.pseudocount, total_);
    });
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

}  // namespace kullback::cuda::rowwise
