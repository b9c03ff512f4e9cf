#pragma once

#include <bitset>
#include <functional>
#include <utility>

#include "kernels/cpu/simd/loader/interleave.hpp"

namespace kullback::cpu::KULLBACK_ISA {

using measure::row_total;

/// Thrown for a row that is no histogram. The caller finds the cause.
struct bad_row {};

/// The total of a row, from total_of(chunk) for each of its chunks.
template <class Chunks, class TotalOf>
row_total merged(const Chunks& chunks, TotalOf total_of, row_format format) {
  double shift = -math::infinity;
  for (const auto& chunk : chunks)
    shift = std::max(shift, std::invoke(total_of, chunk).needed_shift());
  measure::compensated_sum<double> sum;
  for (const auto& chunk : chunks) sum.add(std::invoke(total_of, chunk).sum_at(shift, format));
  if (!(sum.value > 0)) throw bad_row();
  return {sum.value, shift};
}

/// Checks and normalises one argument, a tile at a time: to strips of weights, and for each row the
/// scale that turns them into masses. Values that are weights already are used where they lie. T is
/// the computed type; other rows come through convert.hpp.
template <class T>
class row_loader {
  using shape_type = tile_shape<T>;
  using V = pack<T>;

 public:
  /// `keeps_logs`: whether a mass that underflows is stored as a log.
  row_loader(row_format format, bool keeps_logs) : format_(format), keeps_logs_(keeps_logs) {}

  /// Reads and checks rows, and normalises each on its own. A row may be empty.
  KULLBACK_HD void read(matrix_view<const T> rows) {
    // Inline, since a view that is passed through memory stalls on being read back.
    stage(rows);
    normalise();
  }

  /// Reads a chunk of a row that has been checked, and normalises it by the whole row's total.
  /// `least` is no more than what `least_weight` gave when the chunk was checked.
  void read(matrix_view<const T> chunk, row_total whole, T least) {
    stage(chunk);
    if (shape_.interleaved()) interleave(source_, interleaved());
    V(whole.shift).store(peak_);
    V(whole.sum).store(sum_);
    measure::scale_of(V(whole.sum)).store(scale_);
    make_weights();
    if (!format_.logits && (whole.shift != 0 || !measure::is_ordinary(sum_[0], format_)))
      mark_extreme(0, whole);
    all_above_floor_ = !format_.logits && !extreme_ && least > measure::floor_weight(sum_[0]);
  }

  /// If true, no bin is empty and no mass underflows.
  bool all_above_floor() const { return all_above_floor_; }
  /// If false, the weights times the scales are the stored masses.
  bool may_underflow() const { return !all_above_floor_ && (extreme_ || reaches_floor()); }

  /// For each row its least weight but for zeros, padded to whole vectors. It is infinite if the
  /// row is empty, and 0 if it is extreme.
  void find_least_weights(T* per_row) const {
    const auto lesser = [](V a, V b) { return min(a, b); };
    shape_.reduce(per_row, lesser, [&](int strip) {
      V least = math::infinity, other = least;
      scan(weights(strip), shape_.length(), [&](V x) {
        other = std::exchange(least, min(other, select(x > 0, x, math::infinity)));
      });
      return min(least, other);
    });
    for (int row = 0; extreme_ && row < shape_.rows; ++row) {
      if (extreme_rows_[row]) per_row[row] = 0;
    }
  }

  /// Multiplies each row's weights, and so its masses, by 1 or by a power of two that makes all of
  /// them normal. It adds to the exponents, since a subnormal product would stall the processor.
  void lift(const T* factors) {
    rewrite([&](int strip) {
      const V factor = shape_.spread(factors, strip);
      return [lifts = factor > 1, exponent = to_bits(factor) - to_bits(V(1)),
              implicit = factor * -std::numeric_limits<T>::min()](V weight, int) KULLBACK_INLINE {
        // A subnormal number lacks the leading 1 that this gives it.
        const V raised = from_bits(to_bits(abs(weight)) + exponent);
        return select(lifts, min(raised, (raised + implicit) + raised), weight);
      };
    });
  }

  /// Replaces the weights by stored masses, with scales of 1. Once for each read.
  __attribute__((noinline)) void encode() {
    rewrite([this](int strip) {
      const measure::mass_encoder<V> encoder{format_.logits ? shape_.spread(peak_, strip) : V(0),
                                             shape_.spread(sum_, strip),
                                             shape_.spread(scale_, strip),
                                             format_.inverse_temperature,
                                             format_.logits,
                                             keeps_logs_};
      return [encoder, values = values_.strip(strip)](V weight, int at) KULLBACK_INLINE {
        return encoder(weight, [&]() KULLBACK_INLINE { return V::load(values + at); });
      };
    });
    for (int row = 0; row < shape_.rows; row += lanes<T>) V(1).store(scale_ + row);
    for (int row = 0; extreme_ && row < shape_.rows; ++row) {
      for (int bin = 0; extreme_rows_[row] && bin < shape_.bins; ++bin) {
        buffer_[shape_.strip_of(row) * weights_.pitch + shape_.place_of(row, bin)] =
            measure::extreme_mass(source_(row, bin), format_.pseudocount, extreme_totals_[row],
                                  keeps_logs_);
      }
    }
  }

  /// Writes the weights times the scales as adjacent rows, which may be where they were read from.
  void write(T* masses) const {
    for (int row = 0; row < shape_.rows; ++row, masses += shape_.bins) {
      const T* strip = weights(shape_.strip_of(row));
      const T scale = scale_[row];
      if (shape_.interleaved()) {
        for (int bin = 0; bin < shape_.bins; ++bin)
          masses[bin] = strip[shape_.place_of(row, bin)] * scale;
      } else {
        generate(masses, shape_.bins, [&](int at) { return V::load(strip + at) * scale; });
      }
    }
  }

  shape_type shape() const { return shape_; }
  matrix_view<const T> source() const { return source_; }
  bool has_empty_row() const { return has_empty_row_; }
  const T* weights(int strip) const { return weights_.strip(strip); }
  std::int64_t pitch() const { return weights_.pitch; }
  /// What the weights were made from.
  const T* values(int strip) const { return values_.strip(strip); }
  const T* sums() const { return sum_; }
  const T* scales() const { return scale_; }
  const T* peaks() const { return peak_; }
  row_format format() const { return format_; }
  T least_weight() const { return hn::GetLane(hn::MinOfLanes(typename V::tag(), least_.raw)); }
  row_total total(int row) const {
    if (extreme_rows_[row]) return extreme_totals_[row];
    return {sum_[row], format_.logits ? peak_[row] : 0.0};
  }

 private:
  struct strips {
    const T* data;
    std::int64_t pitch;

    const T* strip(int index) const { return data + index * pitch; }
  };

  // Interleaved rows fill at most half of the buffer, so their values can stay beside their
  // weights.
  T* interleaved() { return buffer_ + shape_type::most_values / 2; }

  KULLBACK_HD void stage(matrix_view<const T> rows) {
    source_ = rows;
    shape_ = {static_cast<int>(rows.rows), static_cast<int>(rows.columns)};
    extreme_rows_.reset();
    extreme_ = has_empty_row_ = false;
    values_.data = weights_.data = shape_.interleaved() ? interleaved() : rows.data;
    values_.pitch = weights_.pitch = shape_.interleaved() ? shape_.length() : rows.row_stride;
  }

  void normalise() {
    if (shape_.interleaved()) interleave(source_, interleaved());
    if (format_.logits) find_peaks();
    const bool negative = (format_.logits || format_.pseudocount != 0) && !make_weights();
    const V least = find_sums();
    if (negative || any(least < 0)) throw bad_row();
    least_ = least;
    bool ordinary = true;
    V largest_sum = 0;
    for (int row = 0; row < shape_.rows; row += lanes<T>) {
      const V sum = V::load(sum_ + row);
      ordinary &= all(measure::is_ordinary(sum, format_));
      largest_sum = max(largest_sum, sum);
      measure::scale_of(sum).store(scale_ + row);
    }
    if (!ordinary) total_extreme_rows();
    const V largest = hn::MaxOfLanes(typename V::tag(), largest_sum.raw);
    all_above_floor_ = ordinary && all(least > measure::floor_weight(largest));
  }

  // Returns the least weights.
  KULLBACK_HD V find_sums() {
    const shape_type shape = shape_;
    const strips all_weights = weights_;
    // Two minima in turn, so that a strip need not wait for the one before.
    V least = math::infinity, other = least;
    shape.template specialise<4>([&](int vectors) KULLBACK_INLINE {
      shape.reduce(sum_, std::plus(), [&](int strip) KULLBACK_INLINE {
        std::swap(least, other);
        return lane_sums(all_weights.strip(strip), shape.length(), vectors, least);
      });
    });
    return min(least, other);
  }

  // Replaces each vector x of each strip by change_for(strip)(x, its place).
  template <class ChangeFor>
  KULLBACK_HD void rewrite(ChangeFor change_for) {
    const int length = shape_.length();
    for (int strip = 0; strip < shape_.strips(); ++strip) {
      generate(buffer_ + strip * length, length,
               [old = weights(strip), change = change_for(strip)](int at)
                   KULLBACK_INLINE { return change(V::load(old + at), at); });
    }
    weights_ = {buffer_, length};
  }

  void find_peaks() {
    const auto larger = [](V a, V b) { return max(a, b); };
    shape_.reduce(peak_, larger, [&](int strip) {
      V peak = -math::infinity, other = peak;
      scan(weights(strip), shape_.length(),
           [&](V x) { other = std::exchange(peak, max(other, x)); });
      return max(peak, other);
    });
  }

  // Returns false if the pseudocount hid a negative value.
  bool make_weights() {
    V least = 0;
    if (format_.logits) {
      const math::rated_exp<V> exp(static_cast<T>(format_.inverse_temperature));
      rewrite([&](int strip) {
        return [exp, peak = shape_.spread(peak_, strip)](V logit, int)
                   KULLBACK_INLINE { return measure::weight_of_logit(logit, peak, exp); };
      });
    } else if (format_.pseudocount != 0) {
      const V added = measure::pseudocount_as<T>(format_);
      rewrite([&](int) {
        return [&](V value, int) {
          least = min(least, value);
          return value + added;
        };
      });
    }
    return !any(least < 0);
  }

  bool reaches_floor() const {
    auto found = V(0) < 0;
    for (int strip = 0; strip < shape_.strips(); ++strip) {
      const V limit = measure::floor_weight(shape_.spread(sum_, strip));
      scan(weights(strip), shape_.length(),
           [&](V weight) { found = found || (weight > 0 && weight <= limit); });
    }
    return any(found);
  }

  __attribute__((noinline)) void total_extreme_rows() {
    for (int row = 0; row < shape_.rows; ++row) {
      if (measure::is_ordinary(sum_[row], format_)) continue;
      if (sum_[row] == 0) {
        has_empty_row_ = true;
        scale_[row] = 0;
        continue;
      }
      if (format_.logits) throw bad_row();
      const auto total_at = [&](double shift) {
        measure::compensated_sum<double> sum;
        for (int bin = 0; bin < shape_.bins; ++bin)
          sum.add(measure::shifted_weight(source_(row, bin), format_.pseudocount, shift));
        return row_total{sum.value, shift};
      };
      const row_total total = total_at(measure::shift_for(total_at(0).sum));
      if (std::isnan(total.sum)) throw bad_row();
      mark_extreme(row, total);
    }
  }

  void mark_extreme(int row, row_total total) {
    extreme_rows_[row] = extreme_ = true;
    extreme_totals_[row] = total;
  }

  // The arrays are left uninitialised, so that a call on one short row stays cheap.
  alignas(64) T buffer_[shape_type::most_values + lanes<T>];
  alignas(64) T sum_[shape_type::most_rows];
  alignas(64) T scale_[shape_type::most_rows];
  alignas(64) T peak_[shape_type::most_rows];
  V least_;
  row_total extreme_totals_[shape_type::most_rows];

  row_format format_;
  bool keeps_logs_;
  matrix_view<const T> source_;
  shape_type shape_{};
  strips values_{}, weights_{};
  std::bitset<shape_type::most_rows> extreme_rows_;
  bool extreme_ = false;
  bool all_above_floor_ = false;
  bool has_empty_row_ = false;
};

}  // namespace kullback::cpu::KULLBACK_ISA
