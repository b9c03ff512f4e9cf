#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "kernels/bad_input.hpp"

namespace kullback::reference {

using real = long double;

/// Kahan's sum, for terms of one sign.
class careful_sum {
 public:
  void add(real term) {
    const real corrected = term - excess_;
    const real next = sum_ + corrected;
    excess_ = std::isfinite(next) ? (next - sum_) - corrected : 0;
    sum_ = next;
  }
  real value() const { return sum_; }

 private:
  real sum_ = 0;
  real excess_ = 0;
};

/// One bin of a normalised row. Only logits can give a mass too small for `real`.
struct bin {
  real mass;
  real log_of_lost_mass = -std::numeric_limits<real>::infinity();

  bool empty() const { return mass == 0 && std::isinf(log_of_lost_mass); }
  real log() const { return mass > 0 ? std::log(mass) : log_of_lost_mass; }
};

/// A row that has passed `check_row`, normalised as it is read. It borrows the row.
template <class T>
class histogram {
 public:
  histogram(vector_view<const T> values, row_format format) : values_(values), format_(format) {
    for (std::int64_t index = 0; format.logits && index < size(); ++index)
      peak_ = std::max<real>(peak_, values[index]);
    careful_sum total;
    for (std::int64_t index = 0; index < size(); ++index) total.add(weight(index));
    total_ = total.value();
  }

  std::int64_t size() const { return values_.size; }
  real total() const { return total_; }
  /// What the e of the error bound is multiplied by.
  double allowance() const { return format_.logits ? 20 : 1; }

  bin operator[](std::int64_t index) const {
    constexpr real lost_below = -5000;
    if (format_.logits && gap(index) < lost_below) return {0, gap(index) - std::log(total_)};
    return {weight(index) / total_};
  }

 private:
  real gap(std::int64_t index) const {
    return (values_[index] - peak_) * format_.inverse_temperature;
  }
  real weight(std::int64_t index) const {
    return format_.logits ? std::exp(gap(index)) : real{values_[index]} + format_.pseudocount;
  }

  vector_view<const T> values_;
  row_format format_;
  real peak_ = -std::numeric_limits<real>::infinity();
  real total_ = 0;
};

/// Every row, checked. The histograms borrow the rows.
template <class T>
std::vector<histogram<T>> histograms_of(std::string_view argument, matrix_view<const T> rows,
                                        row_format format) {
  check_rows(argument, rows, format);
  std::vector<histogram<T>> histograms;
  histograms.reserve(rows.rows);
  for (std::int64_t row = 0; row < rows.rows; ++row) histograms.emplace_back(rows.row(row), format);
  return histograms;
}

}  // namespace kullback::reference
