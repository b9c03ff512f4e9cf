#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "host/io/options.hpp"
#include "host/text/bands.hpp"

namespace kullback::io {

using text::open_outcome;
using text::parse_number;

/// Whether the cell is empty or holds one of the usual marks for a missing value.
bool is_missing(std::string_view text);

std::string_view without_currency(std::string_view text);

/// Whether the cell was meant as a number, under either decimal mark.
bool looks_numeric(std::string_view text);

/// How one file spells its numbers.
struct number_format {
  char decimal = '.';
  /// Whether an option or some number has ruled out the other mark.
  bool certain = false;
  /// Among semicolons, or beside 980 among tabs, even 1.234 may be a thousand and more.
  bool doubt_points = false;

  /// Nothing if the text is not a number, or if its value depends on a mark that is not certain.
  std::optional<double> read(std::string_view text) const;
  /// Reads the number that starts at `at` if no mark is in doubt, and returns its end. Otherwise
  /// the value is NaN.
  const char* read_front(const char* at, const char* end, double& value) const;
  /// Why `read` gave nothing, and the option that helps.
  std::string explain(std::string_view text, const read_options& options) const;
};

}  // namespace kullback::io
