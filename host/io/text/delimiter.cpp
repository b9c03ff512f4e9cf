#include "host/io/text/delimiter.hpp"

#include <algorithm>
#include <cctype>

#include "host/io/text/numbers.hpp"

namespace kullback::io {
namespace {

struct trial {
  char delimiter;
  std::int64_t rows = 0, split = 0, split_with_numbers = 0, lone_numbers = 0,
               ending_in_delimiter = 0;
  bool starts_with_lone_text = false;
};

trial try_delimiter(std::string_view lines, char delimiter, const text_options& options) {
  trial result{delimiter};
  for (const record& row : sample_records(lines, 1, delimiter, options)) {
    const bool split = row.fields.size() > 1, numbers = has_number(row);
    if (result.rows++ == 0) result.starts_with_lone_text = !split && !numbers;
    result.split += split;
    const std::string_view rest = lines.substr(row.start - lines.data());
    result.ending_in_delimiter += rest.substr(0, rest.find_first_of("\r\n")).ends_with(delimiter);
    result.split_with_numbers += split && numbers;
    result.lone_numbers += !split && numbers;
  }
  return result;
}

/// Whether the commas or spaces lie within numbers, as in a single column of 1,5 or 12 000.
bool splits_numbers(const trial& tried, const trial& unsplit, const text_options& options) {
  const bool all_numbers = unsplit.lone_numbers + tried.starts_with_lone_text == unsplit.rows;
  return all_numbers &&
         (options.decimal || (tried.starts_with_lone_text && tried.lone_numbers > 0));
}

}  // namespace

bool has_number(const record& row) {
  return std::any_of(row.fields.begin(), row.fields.end(),
                     [](const field& cell) { return looks_numeric(cell.text); });
}

std::vector<record> sample_records(std::string_view lines, std::int64_t first_line, char delimiter,
                                   const text_options& options) {
  constexpr std::size_t most_rows = 300, least_rows = 4, most_cells = 50'000;
  record_splitter splitter(delimiter, options.skipped_lines);
  splitter.rest = lines;
  splitter.line = first_line;
  std::vector<record> rows;
  std::size_t cells = 0;
  for (record row; rows.size() < most_rows && (rows.size() < least_rows || cells < most_cells) &&
                   splitter.next(row);
       row = {}) {
    // Those above the table may hold its header.
    if (row.is_comment() && !rows.empty() && !rows.back().is_comment()) continue;
    cells += row.fields.size();
    rows.push_back(std::move(row));
  }
  return rows;
}

char find_delimiter(std::string_view lines, const text_options& options) {
  // In this order, since commas occur in the cells of the others, and spaces in the cells of all.
  std::vector<trial> trials;
  std::int64_t best = 0;
  for (const char delimiter : {'\t', ';', '|', ',', ' '}) {
    if (lines.find(delimiter) == std::string_view::npos) continue;
    best = std::max(
        best, trials.emplace_back(try_delimiter(lines, delimiter, options)).split_with_numbers);
  }
  const trial unsplit = try_delimiter(lines, no_delimiter, options);
  for (const trial& tried : trials) {
    if (std::ispunct(tried.delimiter) != 0 && 2 * tried.ending_in_delimiter > tried.rows)
      return tried.delimiter;
    if (tried.rows == 0) return tried.delimiter;  // The file has nothing else.
    const std::int64_t good = tried.split_with_numbers;
    const std::int64_t title_rows = tried.delimiter == ' ' ? 2 : 10;
    if (2 * good > best && good >= tried.lone_numbers && 2 * good >= tried.rows - title_rows) {
      return splits_numbers(tried, unsplit, options) ? no_delimiter : tried.delimiter;
    }
  }
  for (const trial& tried : trials) {
    if (tried.delimiter != ' ' && 2 * tried.split > tried.rows) return tried.delimiter;
  }
  return no_delimiter;
}

}  // namespace kullback::io
