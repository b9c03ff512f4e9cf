#pragma once

#include <bitset>
#include <functional>
#include <utility>

#include "kernels/cpu/simd/rowwise/interleave.hpp"

namespace kullback::cpu::KULLBACK_ISA::rowwise {

using measure::row_total;

/// Thrown for a row that is no histogram. The caller finds the cause.
struct bad_row {};

/// One argument's part of a tile: strips of weights, and for each row the scale that turns them
/// into masses. Plain weights are used where they lie. Rows must be contiguous, unless they are
/// narrower than a vector.
template <class T>
class tile {
  using shape_type = tile_shape<T>;

 public:
  explicit tile(row_format format) : format_(format) {}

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
    if (shape_.interleaved()) interleave(source_, copy_);
    pack<T>(whole.shift).store(peak_);
    pack<T>(whole.sum).store(sum_);
    measure::scale_of(pack<T>(whole.sum)).store(scale_);
    make_weights();
    const bool ordinary = whole.shift == 0 && measure::is_ordinary(sum_[0], format_);
    if (!format_.logits && !ordinary) write_extreme_masses(0, whole);
    may_reach_floor_ = format_.logits || !ordinary || least <= measure::floor_weight(sum_[0]);
  }

  /// If some mass is positive but under the floor, rewrites the tile as `guarded_mass`es.
  void guard() {
    if (may_reach_floor_ && reaches_floor()) write_guarded_masses();
  }

  /// The same, whether or not it is needed.
  void write_guarded_masses() {
    if (guarded_) return;
    rewrite([this](int strip) {
      return [sum = shape_.spread(sum_, strip), scale = shape_.spread(scale_, strip)](
                 pack<T> weight) { return measure::guarded_mass(weight, sum, scale); };
    });
    for (int row = 0; row < shape_.rows; row += lanes<T>) pack<T>(1).store(scale_ + row);
    guarded_ = true;
  }

  shape_type shape() const { return shape_; }
  matrix_view<const T> source() const { return source_; }
  row_format format() const { return format_; }
  bool guarded() const { return guarded_; }
  bool has_empty_row() const { return has_empty_row_; }
  const T* weights(int strip) const { return data_ + strip * pitch_; }
  std::int64_t pitch() const { return pitch_; }
  const T* scales() const { return scale_; }
  T least_weight() const {
    return hn::GetLane(hn::MinOfLanes(typename pack<T>::tag(), least_.raw));
  }
  row_total total(int row) const {
    if (extreme_rows_[row]) return extreme_totals_[row];
    return {sum_[row], format_.logits ? peak_[row] : 0.0};
  }

 private:
  KULLBACK_HD void stage(matrix_view<const T> rows) {
    source_ = rows;
    shape_ = {static_cast<int>(rows.rows), static_cast<int>(rows.columns)};
    extreme_rows_.reset();
    guarded_ = has_empty_row_ = false;
    data_ = shape_.interleaved() ? copy_ : rows.data;
    pitch_ = shape_.interleaved() ? shape_.length() : rows.row_stride;
  }

  void normalise() {
    if (shape_.interleaved()) interleave(source_, copy_);
    if (format_.logits) find_peaks();
    const bool negative = (format_.logits || format_.pseudocount != 0) && !make_weights();
    const pack<T> least = find_sums();
    if (negative || any(least < 0)) throw bad_row();
    least_ = least;
    bool ordinary = true;
    pack<T> largest_sum = 0;
    for (int row = 0; row < shape_.rows; row += lanes<T>) {
      const pack<T> sum = pack<T>::load(sum_ + row);
      ordinary &= all(measure::is_ordinary(sum, format_));
      largest_sum = max(largest_sum, sum);
      measure::scale_of(sum).store(scale_ + row);
    }
    if (!ordinary) settle_extreme_rows();
    const pack<T> largest = hn::MaxOfLanes(typename pack<T>::tag(), largest_sum.raw);
    may_reach_floor_ = !ordinary || any(least <= measure::floor_weight(largest));
  }

  // Returns the least weights.
  KULLBACK_HD pack<T> find_sums() {
    const shape_type shape = shape_;
    const T* const data = data_;
    const std::int64_t pitch = pitch_;
    // Two minima in turn, so that a strip need not wait for the one before.
    pack<T> least = math::infinity, other = least;
    shape.template specialise<4>([&](int vectors) KULLBACK_INLINE {
      shape.reduce(sum_, std::plus(), [&](int strip) KULLBACK_INLINE {
        std::swap(least, other);
        return lane_sums(data + strip * pitch, shape.length(), vectors, least);
      });
    });
    return min(least, other);
  }

  // Replaces each vector x of each strip by change_for(strip)(x).
  template <class ChangeFor>
  KULLBACK_HD void rewrite(ChangeFor change_for) {
    const int length = shape_.length();
    for (int strip = 0; strip < shape_.strips(); ++strip) {
      transform(weights(strip), copy_ + strip * length, length, change_for(strip));
    }
    data_ = copy_;
    pitch_ = length;
  }

  void find_peaks() {
    const auto larger = [](pack<T> a, pack<T> b) { return max(a, b); };
    shape_.reduce(peak_, larger, [&](int strip) {
      pack<T> peak = -math::infinity, other = peak;
      scan(weights(strip), shape_.length(),
           [&](pack<T> x) { other = std::exchange(peak, max(other, x)); });
      return max(peak, other);
    });
  }

  // Returns false if the pseudocount hid a negative value.
  bool make_weights() {
    pack<T> least = 0;
    if (format_.logits) {
      rewrite([this](int strip) {
        return [peak = shape_.spread(peak_, strip)](pack<T> logit)
                   KULLBACK_INLINE { return measure::weight_of_logit(logit, peak); };
      });
    } else if (format_.pseudocount != 0) {
      const pack<T> added = measure::pseudocount_as<T>(format_);
      rewrite([&](int) {
        return [&](pack<T> value) {
          least = min(least, value);
          return value + added;
        };
      });
    }
    return !any(least < 0);
  }

  bool reaches_floor() const {
    auto found = pack<T>(0) < 0;
    for (int strip = 0; strip < shape_.strips(); ++strip) {
      const pack<T> limit = measure::floor_weight(shape_.spread(sum_, strip));
      scan(weights(strip), shape_.length(),
           [&](pack<T> weight) { found = found || (weight > 0 && weight <= limit); });
    }
    return any(found);
  }

  __attribute__((noinline)) void settle_extreme_rows() {
    for (int row = 0; row < shape_.rows; ++row) {
      if (measure::is_ordinary(sum_[row], format_)) continue;
      if (sum_[row] == 0) {
        has_empty_row_ = true;
        scale_[row] = 0;
        continue;
      }
      if (format_.logits) throw bad_row();
      const row_total total = measure::total_of_extreme_row(source_.row(row), format_.pseudocount);
      if (std::isnan(total.sum)) throw bad_row();
      write_extreme_masses(row, total);
    }
  }

  __attribute__((noinline)) void write_extreme_masses(int row, row_total total) {
    if (data_ != copy_) rewrite([](int) { return std::identity(); });
    for (int bin = 0; bin < shape_.bins; ++bin) {
      copy_[shape_.strip_of(row) * pitch_ + shape_.place_of(row, bin)] =
          measure::extreme_mass(source_(row, bin), format_.pseudocount, total);
    }
    sum_[row] = scale_[row] = 1;
    extreme_rows_[row] = true;
    extreme_totals_[row] = total;
  }

  // The arrays are left uninitialised, so that a call on one short row stays cheap.
  alignas(64) T copy_[shape_type::most_values];
  alignas(64) T sum_[shape_type::most_rows];
  alignas(64) T scale_[shape_type::most_rows];
  alignas(64) T peak_[shape_type::most_rows];
  pack<T> least_;
  row_total extreme_totals_[shape_type::most_rows];

  row_format format_;
  matrix_view<const T> source_;
  shape_type shape_{};
  const T* data_ = nullptr;
  std::int64_t pitch_ = 0;
  std::bitset<shape_type::most_rows> extreme_rows_;
  bool may_reach_floor_ = false;
  bool guarded_ = false;
  bool has_empty_row_ = false;
};

}  // namespace kullback::cpu::KULLBACK_ISA::rowwise
