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
  /// As in "# a remark" or "#remark", but not "#1", "#N/A" or a label with its counts.
  bool is_comment() const;
};

/// Cuts text into records, as RFC 4180 describes but with any delimiter and line end.
class record_splitter {
 public:
  record_splitter(char delimiter, std::span<const line_range> skipped_lines);

  /// False when `rest` holds no further whole record. One with too many fields is cut short, at
  /// one more than the limit.
  bool next(record& out);

  std::string_view rest;  ///< Whole lines, so it ends with a line end.
  std::int64_t line = 1;  ///< The line at which `rest` starts.

 private:
  bool split(std::vector<field>& fields);
  const char* read_quoted(const char* quote, field& out, std::int64_t& line_ends) const;
  void end_line(const char* at);
  bool is_padding(char letter) const {
    return letter == ' ' || (letter == '\t' && delimiter_ != '\t');
  }

  char delimiter_;
  std::span<const line_range> skipped_lines_;
  std::array<bool, 256> ends_field_{};
};

/// `text` without spaces at its ends.
std::string_view trimmed(std::string_view text);

/// Whether text between two delimiters, not empty, is a field just as it stands, without quotes or
/// padding.
inline bool is_bare(std::string_view cell, char delimiter) {
  const auto is_plain = [](char letter) { return letter > '"' && letter < 0x7F; };
  const bool padded = !(is_plain(cell.front()) && is_plain(cell.back())) &&
                      (cell.front() == '"' || trimmed(cell).size() < cell.size());
  return !padded && (delimiter != ' ' || cell.find('\t') == cell.npos);
}

/// The front of `text` up to its last sure line end: a final CR may be half of a CRLF.
std::string_view whole_lines(std::string_view text);

}  // namespace kullback::io
