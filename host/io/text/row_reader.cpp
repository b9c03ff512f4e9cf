#include "host/io/text/row_reader.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>

#include "host/io/refuse.hpp"

namespace kullback::io {
namespace {

/// Reads up to seven digits from the eight bytes at `at` without a branch on their number, which
/// in a table of counts could not be predicted. Returns how many there were, or 8 for more.
int read_digits(const char* at, double& value) {
  std::uint64_t word = 0;
  std::memcpy(&word, at, sizeof word);
  word ^= 0x3030303030303030;
  const int length =
      std::countr_zero(((word + 0x0606060606060606) | word) & 0xF0F0F0F0F0F0F0F0) / 8;
  word <<= (64 - 8 * length) & 63;
  word = (word * 10 + (word >> 8)) & 0x00FF00FF00FF00FF;
  word = (word * 100 + (word >> 16)) & 0x0000FFFF0000FFFF;
  value = static_cast<std::uint32_t>(word * 10000 + (word >> 32));
  return length;
}

/// Labels are too short for a call to memcmp to pay.
bool is_same(std::string_view left, std::string_view right) {
  return std::equal(left.rbegin(), left.rend(), right.rbegin(), right.rend());
}

bool ends_cell(char letter, char delimiter) {
  return letter == delimiter || letter == '\n' || letter == '\r';
}

}  // namespace

row_reader::row_reader(const table& table, const table_request& request)
    : table_(table),
      request_(request),
      options_(table.options().text),
      format_(table.shape().numbers),
      totals_(table, request, data_),
      slots_(table.shape().columns.size(), unwanted) {
  data_.categories.resize(request.categories.size());
  for (column_id column = 0; column < slots_.size(); ++column) {
    if (!table[column].numeric) slots_[column] = text_cell;
    if (table[column].blank) slots_[column] = must_be_empty;
  }
  for (const column_id column : request.categories) slots_[column] = text_cell;
  if (request.names) slots_[*request.names] = text_cell;
  for (std::int64_t slot = 0; slot < std::ssize(request.numbers); ++slot) {
    slots_[request.numbers[slot].column] = slot;
  }
  for (column_id column = 0; column < slots_.size(); ++column) {
    if (slots_[column] == text_cell || slots_[column] == unwanted) label_columns_.push_back(column);
    if (slots_[column] == must_be_empty) blank_columns_.push_back(column);
  }
  plain_lines_ = options_.skipped_lines.empty() && format_.decimal != table.shape().delimiter &&
                 std::endian::native == std::endian::little;
}

void row_reader::read(record_splitter& splitter) {
  for (;;) {
    if (plain_lines_) read_plain_lines(splitter);
    if (!splitter.next(row_)) return;
    read_record();
  }
}

/// Reads each line in one pass while they have no padding, gaps or faults, as nearly all in a large
/// file have not. It leaves the first other line to `read_record`.
void row_reader::read_plain_lines(record_splitter& splitter) {
  const std::size_t width = request_.numbers.size(), columns = slots_.size();
  const std::int64_t* const slots = slots_.data();
  const char delimiter = table_.shape().delimiter;
  const bool labelled = request_.names || !request_.categories.empty();
  const char* start = splitter.rest.data();
  const char* const end = start + splitter.rest.size();
  const std::int64_t first_row = data_.rows, first_line = splitter.line;
  for (;; ++data_.rows, ++splitter.line) {
    double* const values = data_.numbers.append(width);
    const char* at = start;
    column_id column = 0;
    while (end - at > 8) {
      const std::int64_t slot = slots[column];
      const int digits = slot >= 0 ? read_digits(at, values[slot]) : 0;
      if (digits > 0 && digits < 8 && ends_cell(at[digits], delimiter)) {
        at += digits;
      } else if ((at = read_plain_cell(column, at, end, values)) == nullptr) {
        break;
      }
      if (++column == columns || *at != delimiter) break;
      ++at;
    }
    if (column == columns && *at == delimiter && delimiter != no_delimiter) ++at;
    if (column < columns || !ends_cell(*at, no_delimiter)) break;
    if (labelled) keep_labels(splitter.line);
    start = at + 1;
    if (*at == '\r' && start < end && *start == '\n') ++start;
  }
  data_.numbers.remove_last(width);
  splitter.rest = {start, end};
  if (data_.rows == first_row) return;
  data_.lines.add(first_row, first_line);
}

/// Returns where the cell ends, or null if it is not plain.
const char* row_reader::read_plain_cell(column_id column, const char* at, const char* end,
                                        double* values) {
  const std::int64_t slot = slots_[column];
  if (slot >= 0) {
    at = format_.read_front(at, end, values[slot]);
    return objection(request_.numbers[slot].rule, values[slot]).empty() ? at : nullptr;
  }
  const char delimiter = table_.shape().delimiter;
  const char* const start = at;
  while (!ends_cell(*at, delimiter)) ++at;
  std::string_view cell(start, at);
  if (slot == must_be_empty || cell.empty()) {
    return slot == must_be_empty && cell.empty() && delimiter != ' ' ? at : nullptr;
  }
  if (cell.size() > 2 && cell.front() == '"' && cell.find('"', 1) == cell.size() - 1) {
    cell = cell.substr(1, cell.size() - 2);
  }
  if (!is_bare(cell, delimiter)) return nullptr;
  // Only a word is a footer's label or a comment, and most cells here are figures.
  const auto is_digit = [](char letter) { return letter >= '0' && letter <= '9'; };
  if (!(is_digit(cell.front()) && is_digit(cell.back())) &&
      (*start == '#' || says_total(cell) != total_word::no || table_[column].is_stranger(cell)))
    return nullptr;
  if (slot == text_cell) {
    if (row_.fields.size() <= column) row_.fields.resize(column + 1);
    row_.fields[column] = {cell};
  }
  return at;
}

void row_reader::read_record() {
  // With one column, an empty row may be a missing value.
  if (slots_.size() == 1) empty_rows_ += row_.empty_rows_above;
  if (row_.is_comment()) {
    ++comments_;
    return;
  }
  check_width();
  if (totals_.leaves_out(row_, label_columns_)) return;
  text::bound bound = text::bound::exact;
  if (!read_numbers(data_.numbers.append(request_.numbers.size()), bound) || !has_labels()) {
    data_.numbers.remove_last(request_.numbers.size());
    ++rows_with_gaps_;
    return;
  }
  if (bound != text::bound::exact) data_.open_rows.push_back({data_.rows, bound});
  keep_labels(row_.line);
  data_.lines.add(data_.rows++, row_.line);
}

void row_reader::check_width() const {
  table_.check_width(row_);
  for (const column_id column : blank_columns_) {
    if (!row_[column].empty()) refuse_cell(column, "a value in a column that is empty above");
  }
}

bool row_reader::read_numbers(double* values, text::bound& bound) {
  for (const number_request& wanted : request_.numbers) {
    const std::string_view cell = row_[wanted.column];
    std::string_view number = cell;
    if (wanted.may_be_open && table_.shape().sample.for_models) bound = text::take_bound(number);
    std::optional<double> value = format_.read(number);
    if (const auto least = !value && wanted.may_be_open ? open_outcome(cell) : std::nullopt) {
      value = least;
      bound = text::bound::at_least;
    }
    if (value) {
      if (!objection(wanted.rule, *value).empty())
        refuse_cell(wanted.column,
                    quote(cell) + " " + explain(wanted.rule, *value, table_.options()));
    } else if (!is_missing(cell)) {
      std::string cause = format_.explain(looks_numeric(number) ? number : cell, table_.options());
      if (wanted.may_be_open && is_one_of(number, {"nd", "n.d.", "bdl", "blq", "lod", "loq"})) {
        cause += ": write the limit of detection in its place, as in <0.5";
      } else if (!looks_numeric(number)) {
        cause += "; if the line is not data, pass " + skipping_this_line();
      }
      refuse_cell(wanted.column, cause);
    } else if (!wanted.may_be_missing) {
      const bool is_amount = wanted.rule == value_rule::weight || wanted.rule == value_rule::count;
      if (is_amount && options_.missing_zero) {
        *values++ = 0;
        continue;
      }
      missing_cell(wanted.column, is_amount);
      return false;
    }
    *values++ = value.value_or(std::numeric_limits<double>::quiet_NaN());
  }
  return true;
}

bool row_reader::has_labels() const {
  const auto gap = std::find_if(
      request_.categories.begin(), request_.categories.end(),
      [&](column_id column) { return row_[column].empty() && column != request_.marks; });
  if (gap != request_.categories.end()) missing_cell(*gap, false);
  return gap == request_.categories.end();
}

void row_reader::keep_labels(std::int64_t line) {
  row_.line = line;
  std::string unescaped;
  const auto label = [&](column_id column) {
    const std::string_view cell = row_[column];
    if (cell.empty() || !row_.fields[column].quoted) return cell;
    return std::string_view(unescaped = row_.fields[column].unescaped());
  };
  for (std::size_t index = 0; index < request_.categories.size(); ++index) {
    category_column& kept = data_.categories[index];
    const std::string_view text = label(request_.categories[index]);
    const label_list& known = kept.index.labels();
    const std::int64_t count = known.size();
    // Exports are mostly sorted, so the label is likely the one above or the next that is known.
    std::int64_t number = kept.of_row.empty() ? 0 : kept.of_row.back();
    if (number == count ||
        (!is_same(known[number], text) && (++number == count || !is_same(known[number], text)))) {
      number = kept.index.add(text);
    }
    if (number == count) check_label(text, request_.categories[index]);
    kept.of_row.push_back(static_cast<std::uint32_t>(number));
  }
  if (request_.names) {
    check_label(row_[*request_.names], *request_.names);
    data_.names.push_back(label(*request_.names));
  }
}

void row_reader::check_label(std::string_view label, column_id column) const {
  if (!text::is_utf8(label)) refuse_cell(column, not_utf8(table_.options()));
}

/// "North" and "NORTH." are likely one label, typed twice.
void row_reader::note_look_alikes(const label_list& labels, column_id column) const {
  label_index keys;
  for (std::int64_t at = 0; at < std::min<std::int64_t>(labels.size(), 10'000); ++at) {
    std::string key = folded(labels[at]);
    if (key.ends_with('.')) key.pop_back();
    const std::int64_t first = keys.add(key);
    if (first == at) continue;
    return table_.options().note(fmt::format("{}, {}: {} and {} are taken as different labels",
                                             table_.name(), table_.describe(column),
                                             quote(labels[first]), quote(labels[at])));
  }
}

table_data row_reader::finish() {
  const std::string& file = table_.name();
  if (data_.rows == 0) refuse("{} has no whole row of data", file);
  totals_.check_ends(!label_columns_.empty());
  totals_.report();
  const auto& note = table_.options().note;
  if (rows_with_gaps_ > 0) {
    note(
        fmt::format("{}: left out {} with a missing value", file, counted(rows_with_gaps_, "row")));
  }
  if (comments_ > 0) note(fmt::format("{}: left out {}", file, counted(comments_, "comment")));
  if (empty_rows_ > 0)
    note(fmt::format("{}: left out {}", file, counted(empty_rows_, "empty row")));
  for (std::size_t index = 0; index < request_.categories.size(); ++index) {
    note_look_alikes(data_.categories[index].index.labels(), request_.categories[index]);
  }
  return std::move(data_);
}

void row_reader::refuse_cell(column_id column, std::string_view cause) const {
  table_.refuse_cell(row_.line, column, cause);
}

std::string row_reader::skipping_this_line() const {
  return table_.spell(option::skip_lines, std::to_string(row_.line));
}

void row_reader::missing_cell(column_id column, bool is_amount) const {
  if (options_.skip_missing) return;
  const std::string_view cell = row_[column];
  refuse_cell(column, fmt::format("the value is missing{}: {}, or leave out such rows with "
                                  "{}, or this one with {}",
                                  cell.empty() ? "" : " (" + quote(cell) + ")",
                                  is_amount ? "take such cells as 0 with " +
                                                  table_.spell(option::missing_zero)
                                            : "fill it in",
                                  table_.spell(option::skip_missing), skipping_this_line()));
}

}  // namespace kullback::io
