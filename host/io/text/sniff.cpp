#include "host/io/text/sniff.hpp"

#include <algorithm>
#include <cmath>

#include "host/io/refuse.hpp"
#include "host/io/text/delimiter.hpp"
#include "host/io/text/header.hpp"

namespace kullback::io {
namespace {

/// Whether a column holds whole numbers that rise, over more rows than chance would explain.
bool is_rising_key(rows_view rows, std::size_t column) {
  double before = -1;
  for (const record& row : rows) {
    const double value = parse_number(row[column]).value_or(-1);
    if (value <= before || value != std::floor(value))
      return &row - rows.data() >= 5 && &row == &rows.back();
    before = value;
  }
  return rows.size() >= 5;
}

void describe_column(column_info& info, std::size_t column, rows_view data) {
  std::size_t numbers = 0, words = 0, intervals = 0, empty = 0;
  for (const record& row : data) {
    const std::string_view cell = row[column];
    if (looks_numeric(cell)) {
      ++numbers;
    } else if (is_missing(cell)) {
      empty += cell.empty();
    } else if (says_total(cell) == total_word::no) {
      ++words;
      intervals += parse_interval(cell).has_value();
    }
  }
  info.numeric = numbers >= words;
  info.blank = (info.name.empty() || info.name.starts_with("Unnamed: ")) && empty == data.size();
  info.gaps = 2 * empty >= data.size();
  info.intervals = 2 * intervals > words;
  info.running = column == 0 && counts_up(data, column);
  info.rising = column < 2 && is_rising_key(data, column);
}

number_format find_number_format(const std::string& file, const table_shape& shape, rows_view data,
                                 const read_options& options) {
  if (options.text.decimal) return {*options.text.decimal, true};
  std::int64_t points = 0, commas = 0;
  bool comma_in_doubt = false;
  for (const record& row : data) {
    for (std::size_t column = 0; column < shape.columns.size(); ++column) {
      const std::string_view cell = row[column];
      if (!shape.columns[column].numeric || cell.find_first_of(".,") == cell.npos) continue;
      const bool point = parse_number(cell, '.').has_value();
      const bool comma = parse_number(cell, ',').has_value();
      points += point && !comma;
      commas += comma && !point;
      comma_in_doubt |= point && comma && cell.find(',') != cell.npos;
    }
  }
  const number_format format{commas > points ? ',' : '.', points + commas > 0,
                             shape.delimiter == ';'};
  if (format.certain && (comma_in_doubt || (commas > points && shape.delimiter != ';'))) {
    options.note(fmt::format("{}: a comma in a number is read as {}; {} changes that", file,
                             commas > points ? "the decimal mark" : "a separator of thousands",
                             options.spell(option::decimal)));
  }
  return format;
}

}  // namespace

table_shape sniff(const std::string& file, std::string_view lines, const read_options& options) {
  table_shape shape;
  std::string_view text = lines;
  std::optional<char> delimiter = options.text.delimiter;
  // Excel reads a first line such as "sep=;" as the delimiter.
  const bool declared = text.starts_with("sep=") && text.find_first_of("\r\n") == 5;
  if (declared) {
    delimiter = delimiter.value_or(text[4]);
    text.remove_prefix(text.substr(5).starts_with("\r\n") ? 7 : 6);
  }
  shape.delimiter = delimiter ? *delimiter : find_delimiter(text, options.text);

  const std::vector<record> sample =
      sample_records(text, 1 + declared, shape.delimiter, options.text);
  for (const record& row : sample) {
    if (row.fields.size() > max_columns) {
      refuse("{}, line {}: more than {} columns; use .npy", file, row.line, max_columns);
    }
  }
  auto [has_header, names, data] = find_header(file, sample, shape.delimiter, options);
  if (data.empty()) return shape;

  shape.has_header = has_header;
  shape.columns.resize(names.size());
  for (std::size_t column = 0; column < names.size(); ++column) {
    column_info& info = shape.columns[column];
    info.name = std::move(names[column]);
    if (has_header) info.meaning = meaning_of(info.name);
    describe_column(info, column, data);
  }
  shape.numbers = find_number_format(file, shape, data, options);
  shape.sampled_rows = std::ssize(data);
  shape.data_offset = data.front().start - lines.data();
  shape.data_line = data.front().line;
  return shape;
}

}  // namespace kullback::io
