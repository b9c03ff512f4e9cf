#pragma once

#include "kernels/cuda/loader/staging.cuh"
#include "kernels/measures/normalising.hpp"

namespace kullback::cuda {

using measure::row_total;

/// Where a rare row's values are read again: a thread's first, and the step to its next.
struct given_values {
  const void* first;
  std::int64_t stride;
  element type;

  template <class T>
  __device__ T at(int index) const {
    return read_element<T>(type, first, index * stride);
  }
};

/// The sum of a thread's weights in an extreme row.
template <class T>
__device__ __noinline__ double sum_exactly(given_values values, int count, double pseudocount,
                                           double shift) {
  double sum = 0;
#pragma unroll 1
  for (int index = 0; index < count; ++index)
    sum += measure::shifted_weight(values.at<T>(index), pseudocount, shift);
  return sum;
}

/// The stored mass of one of them.
template <class T>
__device__ __noinline__ T extreme_mass_at(given_values values, int index, double pseudocount,
                                          row_total total, bool keeps_logs) {
  return measure::extreme_mass<T>(values.at<T>(index), pseudocount, total, keeps_logs);
}

template <class T>
__device__ __noinline__ T logit_at(given_values values, int index) {
  return values.at<T>(index);
}

/// Checks and normalises one thread's part of a staged row: every `group`-th value, which no other
/// thread touches. T is the computed type.
template <class T>
class row_part {
 public:
  /// `place` is that of the tile in `source`. A group that has no row is given no bins.
  __device__ row_part(const group& threads, T* staged_row, int bins, bool in_quads,
                      const any_input& source, const tile_place& place, const row_format& format)
      : staged_(staged_row + threads.rank()),
        source_(source),
        place_(place),
        format_(format),
        log2_step_(threads.log2_size()),
        count_((bins - threads.rank() + threads.size() - 1) >> log2_step_),
        fours_(bins >> log2_step_ >> 2),
        in_quads_(in_quads) {}

  /// Checks the row and finds its scale. Unless it is `for_terms`, the staged values stay as they
  /// are, to be normalised again.
  __device__ __forceinline__ void normalise(group& threads, bool for_terms) {
    const T peak = format_.logits ? threads.max(own_peak()) : 0;
    sum_ = threads.sum(make_weights(peak, for_terms));
    total_ = {sum_, peak};
    extreme_ = !format_.logits && sum_ != 0 && !measure::is_ordinary(sum_, format_);
    if (threads.any_around(extreme_)) total_exactly(threads);
    scale_ = sum_ == 0 ? 0 : measure::scale_of(sum_);
  }

  /// The same for a chunk of a row that has been checked, by that row's total.
  __device__ __forceinline__ void normalise(const row_total& whole, bool keeps_logs) {
    total_ = whole;
    least_key_ = ~0U;
    if (format_.logits || format_.pseudocount != 0 || keeps_logs)
      make_weights(static_cast<T>(whole.shift), true);
    sum_ = static_cast<T>(whole.sum);
    extreme_ = !format_.logits && (whole.shift != 0 || !measure::is_ordinary(sum_, format_));
    scale_ = measure::scale_of(sum_);
  }

  /// If false, the weights times the scale will do as masses.
  __device__ bool needs_encoding(bool keeps_logs) const {
    return extreme_ |
           (keeps_logs & (sum_ > 0) & (least_key_ <= key_of(measure::floor_weight(sum_))));
  }

  /// Replaces the weights by stored masses, with a scale of 1.
  __device__ __forceinline__ void encode(bool keeps_logs) {
    const measure::mass_encoder<T> encoder{static_cast<T>(total_.shift),
                                           sum_,
                                           scale_,
                                           static_cast<T>(format_.inverse_temperature),
                                           format_.logits,
                                           keeps_logs};
    const given_values values = given();
#pragma unroll 1
    for (int index = 0; index < count_; ++index) {
      at(index) = extreme_
                      ? extreme_mass_at<T>(values, index, format_.pseudocount, total_, keeps_logs)
                      : encoder(at(index), [&] { return logit_at<T>(values, index); });
    }
    sum_ = scale_ = 1;
  }

  /// Takes the logs out of two encoded parts, and returns what their terms then lack.
  __device__ __forceinline__ T take_logs(const row_part& q, measure::log_sides logs) const {
    T lacking = 0;
#pragma unroll 1
    for (int index = 0; index < count_; ++index) {
      lacking += logs.underflow_correction(at(index), q.at(index));
      at(index) = measure::mass_of(at(index));
      q.at(index) = measure::mass_of(q.at(index));
    }
    return lacking;
  }

  template <class Measure>
  __device__ __forceinline__ T sum_terms(Measure measure, const row_part& q) const {
    T sum = 0;
    const T* q_first = q.staged_;
    // A measure with a parameter has too long a term to repeat.
    in_runs<std::is_empty_v<Measure>>([&]<int N>(const T* p_first, std::integral_constant<int, N>) {
#pragma unroll
      for (int k = 0; k < N; ++k)
        sum += measure.term(p_first[k * step()] * scale_, q_first[k * step()] * q.scale_);
      q_first += N * step();
    });
    return sum;
  }

  /// Of two encoded rows, for a measure that `defers`.
  template <class Measure>
  __device__ __forceinline__ row_total total_exponents(Measure measure, const row_part& q,
                                                       group& threads) const {
    T peak = -math::infinity, sum = 0;
#pragma unroll 1
    for (int index = 0; index < count_; ++index)
      peak = fmax(peak, at(index) = measure.exponent(at(index), q.at(index)));
    peak = threads.max(peak);
#pragma unroll 1
    for (int index = 0; index < count_; ++index) sum += measure.scaled(at(index), peak);
    return {threads.sum(sum), peak};
  }

  __device__ row_total total() const { return total_; }

  /// Becomes the other's equal, where both are parts of one staged row.
  __device__ void follow(const row_part& other) {
    total_ = other.total_, sum_ = other.sum_, scale_ = other.scale_;
    least_key_ = other.least_key_, extreme_ = other.extreme_;
  }

 private:
  __device__ static unsigned high_word(math::bits_of<T> bits) {
    return bits >> (8 * sizeof(T) - 32);
  }
  // Orders positive numbers by size, and puts zero last.
  __device__ static unsigned key_of(T weight) { return high_word(math::to_bits(weight) - 1); }

  __device__ int step() const { return 1 << log2_step_; }
  __device__ T& at(int index) const { return staged_[index << log2_step_]; }

  __device__ given_values given() const {
    return {source_.address(place_.row + (lane_index() >> log2_step_),
                            place_.bin + (threadIdx.x & (step() - 1))),
            source_.column_stride * step(), source_.type};
  }

  /// Calls visit(first value, length) on runs of four, and then of one.
  template <bool Fours = true, class Visit>
  __device__ __forceinline__ void in_runs(Visit visit) const {
    T* next = staged_;
    if constexpr (Fours) {
#pragma unroll 1
      for (const T* end = &at(4 * fours_); next < end; next += 4 * step())
        visit(next, std::integral_constant<int, 4>());
    }
#pragma unroll 1
    for (const T* end = &at(count_); next < end; next += step())
      visit(next, std::integral_constant<int, 1>());
  }

  __device__ __forceinline__ T own_peak() const {
    T peak = -math::infinity;
    in_runs([&]<int N>(const T* first, std::integral_constant<int, N>) {
#pragma unroll
      for (int k = 0; k < N; ++k) peak = fmax(peak, first[k * step()]);
    });
    return peak;
  }

  __device__ __forceinline__ T make_weights(T peak, bool stores) {
    if (format_.logits) {
      const math::rated_exp<T> exp(static_cast<T>(format_.inverse_temperature));
      return weigh(stores, [&](T logit) { return measure::weight_of_logit(logit, peak, exp); });
    }
    if (format_.pseudocount != 0) {
      const T added = measure::pseudocount_as<T>(format_);
      return weigh(stores, [&](T value) { return value < 0 ? value : value + added; });
    }
    const auto same = [](T value) { return value; };
    // Rows that start on pieces start in only eight of the banks, so wide loads save conflicts.
    return sizeof(T) == 4 && in_quads_ ? weigh<sizeof(T) == 4>(false, same) : weigh(false, same);
  }

  /// The sum of this part's weights, or NaN if one has a minus sign, which sends a -0 too the way
  /// of extreme rows. It notes the least positive one.
  template <bool InQuads = false, class Weight>
  __device__ __forceinline__ T weigh(bool stores, Weight weight_of) {
    T sum = 0;
    unsigned signs = 0;
    least_key_ = ~0U;
    in_runs([&]<int N>(T* first, std::integral_constant<int, N>) {
      alignas(piece_bytes) T weights[N];
      if constexpr (InQuads && N == 4)
        *reinterpret_cast<float4*>(weights) = *reinterpret_cast<const float4*>(first);
#pragma unroll
      for (int k = 0; k < N; ++k) {
        weights[k] = weight_of(InQuads && N == 4 ? weights[k] : first[k * step()]);
        signs |= high_word(math::to_bits(weights[k]));
        least_key_ = min(least_key_, key_of(weights[k]));
      }
#pragma unroll
      for (int k = 0; k < N; ++k) {
        if (stores) first[k * step()] = weights[k];
      }
      if constexpr (N == 4) weights[0] = (weights[0] + weights[1]) + (weights[2] + weights[3]);
      sum += weights[0];
    });
    return signs >> 31 ? T(math::not_a_number) : sum;
  }

  __device__ __forceinline__ void total_exactly(group& threads) {
    row_total exact{0, 0};
#pragma unroll 1
    for (int attempt = 0; attempt < 2; ++attempt) {
      if (attempt == 1) exact.shift = measure::shift_for(exact.sum);
      exact.sum = threads.sum(sum_exactly<T>(given(), count_, format_.pseudocount, exact.shift));
    }
    if (!extreme_) return;
    total_ = exact;
    if (exact.sum == 0) sum_ = 0, extreme_ = false;
  }

  T* staged_;
  const any_input& source_;
  const tile_place& place_;
  const row_format& format_;
  int log2_step_, count_, fours_;
  bool in_quads_;
  row_total total_;
  T sum_, scale_;
  unsigned least_key_;
  bool extreme_;
};

}  // namespace kullback::cuda
