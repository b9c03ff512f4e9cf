#pragma once

#include "kernels/cuda/group.cuh"
#include "kernels/cuda/loader/staging.cuh"

namespace kullback::cuda {

using measure::row_total;

/// Checks and normalises one thread's part of a staged row: every `group`-th quad, which no other
/// thread touches. T is the computed type.
template <class T, class Stored = T>
class row_part {
  static constexpr int width = quad<T>::size;
  using bits = std::make_unsigned_t<math::bits_of<T>>;

 public:
  /// `source` is the row in global memory; it is empty for a group that has no row.
  __device__ row_part(const group& threads, T* staged_row, vector_view<const Stored> source,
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
    extreme_ = total_.sum != 0 && (total_.shift != 0 || !measure::is_ordinary(sum_, format_));
    if (!__syncthreads_or(extreme_)) return;
    const row_total exact = whole != nullptr ? total_ : exact_total(threads);
    if (extreme_) total_ = exact;
  }

  /// If false, the weights times the scale will do as masses.
  __device__ bool needs_encoding(bool keeps_logs) const {
    const auto floor = static_cast<bits>(math::to_bits(measure::floor_weight(sum_)));
    return extreme_ || (keeps_logs && sum_ > 0 && least_positive_ < floor);
  }

  /// Replaces the weights by stored masses, with a scale of 1.
  __device__ __forceinline__ void encode(bool keeps_logs) {
    if (extreme_) {
      for_each_bin([&](int bin) {
        staged_[bin] =
            measure::extreme_mass<T>(source_[bin], format_.pseudocount, total_, keeps_logs);
      });
    } else {
      const measure::mass_encoder<T> encoder{static_cast<T>(total_.shift), sum_, scale_,
                                             format_.logits, keeps_logs};
      weigh(true, [&](T weight, int bin) {
        return encoder(weight, [&]() -> T { return source_[bin]; });
      });
    }
    sum_ = scale_ = 1;
  }

  /// Takes the logs out of two encoded parts, and returns what their terms then lack.
  __device__ __forceinline__ T take_logs(const row_part& q, measure::log_sides logs) const {
    T lacking = 0;
    for_each_bin([&](int bin) {
      lacking += logs.underflow_correction(staged_[bin], q.staged_[bin]);
      staged_[bin] = measure::mass_of(staged_[bin]);
      q.staged_[bin] = measure::mass_of(q.staged_[bin]);
    });
    return lacking;
  }

  template <class Measure>
  __device__ __forceinline__ T sum_terms(Measure measure, const row_part& q) const {
    T sum = 0;
#pragma unroll 1
    for (int bin = first_; bin < bins_; bin += step_) {
      const quad<T> p_weights = at(bin), q_weights = q.at(bin);
      for (int k = 0; k < width; ++k) {
        sum += measure.term(p_weights.values[k] * scale_, q_weights.values[k] * q.scale_);
      }
    }
    return sum;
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
        sum += measure::shifted_weight(T(source_[bin]), format_.pseudocount, exact.shift);
      });
      exact.sum = threads.sum(sum);
    }
    return exact;
  }

  T* staged_;
  vector_view<const Stored> source_;
  row_format format_;
  int first_, step_, bins_;
  row_total total_;
  T sum_, scale_;
  bits least_positive_;
  bool extreme_ = false;
};

}  // namespace kullback::cuda
