#pragma once

#include "kernels/bad_input.hpp"

namespace kullback {

/// Throws `invalid_input` unless a histogram, in host memory, is a sample's counts or, with
/// `is_model`, weights that can be normalised.
inline void check_counts(std::string_view argument, std::int64_t row,
                         vector_view<const double> values, bool is_model) {
  const auto refuse = [&](cause why, std::int64_t bin, double value, std::string problem,
                          std::string rule) {
    throw invalid_input(
        fault{why, std::string(argument), row, bin, value, std::move(problem), std::move(rule)});
  };
  double total = 0;
  for (std::int64_t bin = 0; bin < values.size; ++bin) {
    const double value = values[bin];
    total += value;
    if (is_model || value == std::floor(value)) continue;
    char digits[32];
    const std::string shown(digits, std::to_chars(digits, std::end(digits), value).ptr);
    refuse(cause::other, bin, value, "a fractional count, " + shown + ",",
           std::string("a test needs whole counts, since the noise depends on the number of "
                       "observations, which shares and weights do not tell") +
               (argument == "q" ? "; if q is a known distribution, set the option 'model'" : ""));
  }
  if (total == 0) refuse(cause::zero_total, -1, 0, "zero total", "its weights sum to 0");
  if (is_model && !(total > 1e-290 && total < 1e290))
    refuse(cause::other, -1, total, "an extreme total", "scale a model to a sum near 1");
  if (!is_model && total >= 0x1p52)
    refuse(cause::other, -1, total, "too large a total", "counts must sum to less than 2^52");
}

/// The same for each distinct row of a matrix.
inline void check_counts(std::string_view argument, matrix_view<const double> rows, bool is_model) {
  for (std::int64_t row = 0; row < (rows.row_stride == 0 ? 1 : rows.rows); ++row)
    check_counts(argument, row, rows.row(row), is_model);
}

}  // namespace kullback
