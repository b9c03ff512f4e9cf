#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "host/io/options.hpp"

namespace kullback::io {

inline constexpr std::size_t max_line_bytes = std::size_t{64} << 20;
inline constexpr std::size_t max_columns = std::size_t{1} << 21;

/// The delimiter of a table that has one column.
inline constexpr char no_delimiter = '\n';

/// A cell without its surrounding spaces or quotes.
struct field {
  std::string_view text;
  bool quoted = false;

  /// The text with each doubled quote made single.
  std::string unescaped() const;
};

/// A row that is not empty, without the empty cells at its end.
struct record {
  std::vector<field> fields;
  std::int64_t line = 0;
  const char* start = nullptr;
  std::int64_t empty_rows_above = 0;

  std::string_view operator[](std::size_t column) const {
    return column < fields.size() ? fields[column].text : std::string_view();
  }
};

/// Cuts text into records, as RFC 4180 describes but with any delimiter and line end.
class record_splitter {
 public:
  record_splitter(char delimiter, std::span<const line_range> skipped_lines);

  /// False when `rest` holds no further whole record. One with too many fields is cut short, at
  /// one more than the limit.
  bool next(record& out);
  /// Moves on to the line after the line end at `at`.
  void end_line(const char* at) {
    rest.remove_prefix(at - rest.data());
    rest.remove_prefix(rest.starts_with("\r\n") ? 2 : 1);
    ++line;
  }

  std::string_view rest;  ///< Whole lines, so it ends with a line end.
  std::int64_t line = 1;  ///< The line at which `rest` starts.

 private:
  bool split(std::vector<field>& fields);
  const char* read_quoted(const char* quote, field& out, std::int64_t& line_ends) const;
  bool is_padding(char letter) const {
    return letter == ' ' || (letter == '\t' && delimiter_ != '\t');
  }

  char delimiter_;
  std::span<const line_range> skipped_lines_;
  std::array<bool, 256> ends_field_{};
};

/// Whether text between two delimiters is a field just as it stands, without quotes or padding.
bool is_bare(std::string_view cell, char delimiter);

/// The front of `text` up to its last sure line end: a final CR may be half of a CRLF.
std::string_view whole_lines(std::string_view text);

}  // namespace kullback::io
