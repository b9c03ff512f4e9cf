#pragma once

#include <charconv>
#include <cmath>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

#include "kernels/comparison.hpp"
#include "kernels/elements.hpp"
#include "kullback/error.hpp"
#include "kullback/view.hpp"

// Kernels only notice that a row is bad. These find the cause, so that every back end
// gives the same error: the first argument's before the second's, then the lowest row and bin.

namespace kullback {

/// Throws `invalid_input` unless `values`, in host memory, are a histogram.
template <class Stored>
void check_row(std::string_view argument, std::int64_t row, vector_view<const Stored> values,
               row_format format) {
  using T = std::conditional_t<fits_float32(element_of<Stored>()), float, double>;
  bool has_mass = format.pseudocount > 0 && values.size > 0;
  for (std::int64_t bin = 0; bin < values.size; ++bin) {
    const T value = widened<T>(values[bin]);
    const bool empty = format.logits ? std::isinf(value) && value < 0 : value == 0;
    if (!empty && !(std::isfinite(value) && (format.logits || value > 0))) {
      char digits[32];
      const std::string shown(digits, std::to_chars(digits, std::end(digits), value).ptr);
      const auto [why, problem] =
          std::isnan(value) ? std::pair(cause::not_a_number, std::string("a NaN"))
          : std::isinf(value)
              ? std::pair(cause::infinite_value, "an infinite value, " + shown + ",")
              : std::pair(cause::negative_weight, "a negative value, " + shown + ",");
      throw invalid_input(fault{why, std::string(argument), row, bin, value, problem,
                                format.logits ? "logits must be finite or -inf"
                                              : "weights must be finite and not negative"});
    }
    has_mass = has_mass || !empty;
  }
  if (!has_mass) {
    throw invalid_input(fault{cause::zero_total, std::string(argument), row, -1, 0, "zero total",
                              format.logits ? "every logit is -inf" : "its weights sum to 0"});
  }
}

/// The same for each row of a matrix in host memory, in order.
template <class T>
void check_rows(std::string_view argument, matrix_view<const T> rows, row_format format) {
  for (std::int64_t row = 0; row < rows.rows; ++row)
    check_row(argument, row, rows.row(row), format);
}

/// The same for the first row of a view of any type, which errors number `row`.
inline void check_row(std::string_view argument, std::int64_t row, any_input values,
                      row_format format) {
  visit_element(values.type, [&]<class Stored>(Stored) {
    check_row(argument, row, values.as<const Stored>().row(0), format);
  });
}

/// For a kernel that saw a bad row which the host then could not find.
[[noreturn]] inline void refuse_changing_input() {
  throw invalid_input("an input changed while it was being read");
}

/// Runs `work` on a tile. `origins` gives the row of each argument at which the tile starts, so
/// that a fault keeps its place in the whole.
template <class Work>
auto in_tile(std::initializer_list<std::pair<std::string_view, std::int64_t>> origins,
             const Work& work) try {
  return work();
} catch (invalid_input& error) {
  for (const auto& [argument, first_row] : origins) {
    if (error.argument != argument || error.row < 0) continue;
    error.row += first_row;
    throw invalid_input(static_cast<const fault&>(error));
  }
  throw;
}

/// Runs `work`, which reads all of the argument `second` before it has read all of the first.
template <class Work, class Check>
void first_argument_first(std::string_view second, const Work& work, const Check& check_first) try {
  work();
} catch (const invalid_input& error) {
  if (error.argument == second) check_first();
  throw;
}

}  // namespace kullback
