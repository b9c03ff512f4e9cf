#pragma once

#include <charconv>
#include <cmath>
#include <string>
#include <string_view>

#include "kullback/error.hpp"
#include "kullback/view.hpp"

// Kernels only notice that a row is bad. These find the cause and word it, so that every back end
// gives the same error: the first argument's before the second's, then the lowest row and bin.

namespace kullback {

/// How the numbers of a row become a histogram.
struct row_format {
  double pseudocount = 0;
  bool logits = false;
};

/// Throws `invalid_input` unless `values`, in host memory, are a histogram.
template <class T>
void check_row(std::string_view argument, std::int64_t row, vector_view<const T> values,
               row_format format) {
  bool has_mass = format.pseudocount > 0 && values.size > 0;
  for (std::int64_t bin = 0; bin < values.size; ++bin) {
    const T value = values[bin];
    const bool empty = format.logits ? std::isinf(value) && value < 0 : value == 0;
    if (!empty && !(std::isfinite(value) && (format.logits || value > 0))) {
      char digits[32];
      const std::string shown(digits, std::to_chars(digits, std::end(digits), value).ptr);
      const std::string cause = std::isnan(value)   ? "a NaN"
                                : std::isinf(value) ? "an infinite value, " + shown + ","
                                                    : "a negative value, " + shown + ",";
      throw invalid_input(std::string(argument) + " has " + cause + " at row " +
                          std::to_string(row) + ", bin " + std::to_string(bin) +
                          (format.logits ? ": logits must be finite or -inf"
                                         : ": weights must be finite and not negative"));
    }
    has_mass = has_mass || !empty;
  }
  if (!has_mass) {
    throw invalid_input(std::string(argument) + " has zero total at row " + std::to_string(row) +
                        (format.logits ? ": every logit is -inf" : ": its weights sum to 0"));
  }
}

/// The same for each row of a matrix in host memory, in order.
template <class T>
void check_rows(std::string_view argument, matrix_view<const T> rows, row_format format) {
  for (std::int64_t row = 0; row < rows.rows; ++row)
    check_row(argument, row, rows.row(row), format);
}

}  // namespace kullback
