#include "host/io/text/sniff.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "host/io/refuse.hpp"
#include "host/io/text/delimiter.hpp"
#include "host/io/text/header.hpp"

namespace kullback::io {
namespace {

/// Whether numbers and bands make up one scale, as 0, 1, 2-5 and 6+ do.
bool is_one_scale(rows_view data, std::size_t column) try {
  std::vector<std::string_view> cells;
  for (const record& row : data) {
    if (says_total(row[column]) == total_word::no) cells.push_back(row[column]);
  }
  return !edges_of({"", cells}).edges.empty();
} catch (const invalid_input&) {
  return false;
}

/// Whether a column of numbers and limits holds observations, and not the bands of a tally.
bool holds_observations(const table_shape& shape, std::size_t column, rows_view data,
                        const layout_options& layout) {
  if (shape.columns.size() == 1 || layout.counts == "none") return true;
  const auto is_amount = [](const column_info& info) {
    return info.meaning >= column_meaning::count && info.meaning <= column_meaning::density;
  };
  const bool counted = std::ranges::any_of(shape.columns, is_amount) ||
                       !(layout.counts + layout.weights + layout.density).empty();
  const auto is_plain = [&](const record& row) { return looks_numeric(row[column]); };
  // The bands of several groups repeat, and those of running totals overlap.
  if (counted && !layout.by.empty()) return false;
  return (std::ranges::any_of(data, is_plain) || (shape.columns[column].repeats && !counted)) &&
         !is_one_scale(data, column);
}

void describe_column(table_shape& shape, std::size_t column, rows_view data,
                     const layout_options& layout, bool for_models) {
  column_info& info = shape.columns[column];
  std::size_t numbers = 0, words = 0, limits = 0, dates = 0, empty = 0;
  std::set<std::string_view> seen;
  for (const record& row : data) {
    const std::string_view cell = row[column];
    if (looks_numeric(cell)) {
      ++numbers;
    } else if (is_missing(cell)) {
      empty += cell.empty();
    } else if (says_total(cell) == total_word::no) {
      ++words;
      limits += for_models && text::is_limit(cell);
      info.repeats |= !seen.insert(cell).second;
      const bool band = text::parse_band(cell).has_value();
      info.has_bands |= band;
      dates += !band && text::leading_digits(cell) > 0 && cell.find_first_of("-/:.") != cell.npos;
    }
  }
  info.numeric = numbers >= words && !(info.has_bands && is_one_scale(data, column));
  if (!info.numeric && limits > 0 && numbers + limits >= 4 * (words - limits))
    info.numeric = holds_observations(shape, column, data, layout);
  info.blank = (info.name.empty() || info.name.starts_with("Unnamed: ")) && empty == data.size();
  info.of_figures = info.numeric || 2 * dates > words;
}

/// The columns as the engine judges them, without any row that may be a total.
table_sample sample_of(const table_shape& shape, rows_view data) {
  const auto is_total = [&](const record& row) {
    for (std::size_t column = 0; column < shape.columns.size(); ++column) {
      if (says_total(row[column]) != total_word::no ||
          shape.columns[column].is_stranger(row[column]))
        return true;
    }
    return false;
  };
  std::vector<const record*> rows;
  for (const record& row : data) {
    if (!is_total(row)) rows.push_back(&row);
  }
  if (rows.empty()) rows.push_back(&data.front());
  table_sample sample{.columns = {}, .has_header = shape.has_header};
  sample.columns.reserve(shape.columns.size());
  for (const column_info& info : shape.columns) {
    const std::size_t column = sample.columns.size();
    table_column& made = sample.columns.emplace_back(table_column{info.name});
    if (info.blank) continue;
    for (const record* row : rows) {
      const std::string_view cell = (*row)[column];
      made.percent |= cell.ends_with('%');
      const auto number = info.numeric
                              ? parse_number(text::without_bound(cell), shape.numbers.decimal)
                              : std::nullopt;
      if (info.numeric) made.numbers.push_back(number ? *number : open_outcome(cell).value_or(NAN));
      if (!info.numeric) made.texts.emplace_back(cell);
    }
  }
  return sample;
}

/// Whether the lines are as `uniq -c` writes them: a count in seven places, a space and a value.
bool is_from_uniq(rows_view data) {
  return std::all_of(data.begin(), data.end(), [](const record& row) {
    return row.fields.size() == 2 && *row.start == ' ' && row[1].data() == row.start + 8 &&
           row[0].data() + row[0].size() == row.start + 7;
  });
}

number_format find_number_format(const std::string& file, const table_shape& shape, rows_view data,
                                 const read_options& options) {
  if (options.text.decimal) return {*options.text.decimal, true};
  std::int64_t points = 0, commas = 0;
  bool comma_in_doubt = false, point_in_doubt = false, hundreds = false;
  for (const record& row : data) {
    for (std::size_t column = 0; column < shape.columns.size(); ++column) {
      if (!shape.columns[column].numeric) continue;
      const std::string_view cell = text::without_bound(row[column]);
      hundreds |= cell.size() == 3 && text::leading_digits(cell) == 3 &&
                  shape.columns[column].meaning == column_meaning::unknown;
      if (cell.find_first_of(".,") == cell.npos) continue;
      const bool point = parse_number(cell, '.').has_value();
      const bool comma = parse_number(cell, ',').has_value();
      points += point && !comma;
      commas += comma && !point;
      comma_in_doubt |= point && comma && cell.find(',') != cell.npos;
      point_in_doubt |= point && comma && cell.find('.') != cell.npos;
    }
  }
  const number_format format{
      commas > points ? ',' : '.', points + commas > 0,
      shape.delimiter == ';' ||
          (point_in_doubt && hundreds && shape.delimiter != ',' && shape.delimiter != ' ')};
  if (format.certain && (comma_in_doubt || (commas > points && shape.delimiter != ';'))) {
    options.note(fmt::format("{}: a comma in a number is read as {}; {} changes that", file,
                             commas > points ? "the decimal mark" : "a separator of thousands",
                             options.spell(option::decimal)));
  }
  return format;
}

}  // namespace

table_shape sniff(const std::string& file, std::string_view lines, const read_options& options,
                  bool for_models) {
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
  auto [has_header, in_doubt, names, data] =
      find_header(file, sample, shape.delimiter, options, for_models);
  if (data.empty()) return shape;

  shape.has_header = has_header;
  shape.header_in_doubt = in_doubt;
  if (!has_header && names.size() == 2 && is_from_uniq(data)) names = {"count", "value"};
  shape.columns.resize(names.size());
  for (std::size_t column = 0; column < names.size(); ++column) {
    column_info& info = shape.columns[column];
    info.name = std::move(names[column]);
    if (has_header || !info.name.empty()) info.meaning = meaning_of(info.name);
  }
  for (std::size_t column = 0; column < names.size(); ++column)
    describe_column(shape, column, data, options.layout, for_models);
  shape.numbers = find_number_format(file, shape, data, options);
  shape.sample = sample_of(shape, data);
  shape.sample.for_models = for_models;
  shape.data_offset = data.front().start - lines.data();
  shape.data_line = data.front().line;
  return shape;
}

}  // namespace kullback::io
