#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "kullback/family.hpp"

namespace kullback::io {

/// Reads a number as a spreadsheet shows it: with this decimal mark, and perhaps with separators
/// between thousands or a percent sign. NaN is not a number.
std::optional<double> parse_number(std::string_view text, char decimal = '.');

/// The number in an outcome that stands for all above it too, such as "10+" or ">=10".
std::optional<std::string_view> open_outcome(std::string_view text);

/// The ends of a label such as "[0, 10)" or "0-10".
std::optional<range> parse_interval(std::string_view text);

/// Whether the cell is empty or holds one of the usual marks for a missing value.
bool is_missing(std::string_view text);

/// Whether the cell was meant as a number, under either decimal mark.
bool looks_numeric(std::string_view text);

/// How one file spells its numbers.
struct number_format {
  char decimal = '.';
  /// Whether an option or some number has ruled out the other mark.
  bool certain = false;
  /// In a file with semicolons, even 1.234 may be a thousand and more.
  bool doubt_points = false;

  /// Nothing if the text is not a number, or if its value depends on a mark that is not certain.
  std::optional<double> read(std::string_view text) const;
  /// Reads the number that starts at `at` if no mark is in doubt, and returns its end. Otherwise
  /// the value is NaN.
  const char* read_front(const char* at, const char* end, double& value) const;
  /// Why `read` gave nothing, and the option that helps.
  std::string explain(std::string_view text) const;
};

}  // namespace kullback::io
