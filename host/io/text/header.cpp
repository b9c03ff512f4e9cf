#include "host/io/text/header.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "host/io/refuse.hpp"
#include "host/io/text/delimiter.hpp"
#include "host/io/text/numbers.hpp"
#include "host/io/text/words.hpp"
#include "host/text/limits.hpp"

namespace kullback::io {
namespace {

std::size_t filled_cells(const record& row) {
  return std::count_if(row.fields.begin(), row.fields.end(),
                       [](const field& cell) { return !cell.text.empty(); });
}

bool names_counts(const record& row) {
  return !has_number(row) &&
         std::any_of(row.fields.begin(), row.fields.end(), [](const field& cell) {
           return meaning_of(cell.text) == column_meaning::count;
         });
}

/// Whether there are at least three values and they rise by equal steps, as the names of bins do.
bool rises_evenly(const std::vector<double>& values) {
  if (values.size() < 3 || values[1] <= values[0]) return false;
  const double step = values[1] - values[0];
  return std::adjacent_find(values.begin(), values.end(), [&](double before, double after) {
           return std::abs(after - before - step) > 1e-9 * step;
         }) == values.end();
}

/// Whether a column numbers its rows, from 0 or 1.
bool counts_up(rows_view rows, std::size_t column) {
  if (rows.size() > 2) rows = rows.first(rows.size() - 1);  // The last may be a total.
  const auto first = parse_number(rows.front()[column]);
  for (std::size_t index = 0; first && index < rows.size(); ++index) {
    if (parse_number(rows[index][column]) != *first + static_cast<double>(index)) return false;
  }
  return first && (*first == 0 || *first == 1);
}

/// Whether the first cell of a column is a word for a heading, or is spelled unlike all below it.
bool heads_its_column(rows_view rows, std::size_t column) {
  const std::string_view top = rows[0][column];
  if (meaning_of(top) != column_meaning::unknown || text::names_a_key(top)) return true;
  const auto shape = [](std::string_view cell) {
    return std::pair(cell.find_first_of("0123456789") != cell.npos,
                     !cell.empty() && text::lower(cell[0]) != cell[0]);
  };
  return rows.size() > 2 && shape(top) != shape(rows[1][column]) &&
         std::all_of(rows.begin() + 2, rows.end(), [&](const record& row) {
           return shape(row[column]) == shape(rows[1][column]);
         });
}

/// Which columns hold numbers, judged on the rows that have any.
std::vector<bool> numeric_columns(rows_view rows, bool with_limits) {
  std::vector<const record*> body;
  std::map<std::size_t, int> widths;
  for (const record& row : rows) {
    if (has_number(row) || (with_limits && text::is_limit(row[0]))) body.push_back(&row);
  }
  if (body.empty()) {
    for (const record& row : rows) body.push_back(&row);
  }
  std::size_t width = 0;
  for (const record* row : body) {
    if (++widths[row->fields.size()] >= widths[width]) width = row->fields.size();
  }
  std::vector<bool> numeric(width);
  for (std::size_t column = 0; column < width; ++column) {
    int numbers = 0, words = 0, limits = 0;
    for (const record* row : body) {
      const bool number = looks_numeric((*row)[column]);
      numbers += number;
      words += !number && !is_missing((*row)[column]);
      limits += with_limits && !number && text::is_limit((*row)[column]);
    }
    numeric[column] = (numbers > 0 && numbers >= words) || (limits > 0 && limits == words);
  }
  return numeric;
}

class header_finder {
 public:
  header_finder(const std::string& file, rows_view rows, const read_options& options,
                bool with_limits)
      : file_(file),
        rows_(rows),
        options_(options),
        with_limits_(with_limits),
        numeric_(numeric_columns(rows, with_limits)) {}

  struct finding {
    std::size_t top;  ///< The header, or else the first row of data.
    bool is_header;
    bool in_doubt = false;
  };

  finding find() const {
    const std::size_t data =
        std::find_if(rows_.begin(), rows_.end(), [&](const record& row) { return is_data(row); }) -
        rows_.begin();
    if (options_.text.header == false) return {0, false};
    if (data == rows_.size()) return among_words();
    if (const auto top = header_above(data)) {
      if (!options_.text.header) check_mixed(rows_[*top]);
      return {*top, true};
    }
    return {data, options_.text.header || is_numeric_header(data)};
  }

  std::size_t width() const { return numeric_.size(); }

 private:
  bool is_data(const record& row) const {
    bool any_number = false;
    for (std::size_t column = 0; column < width(); ++column) {
      if (!numeric_[column]) continue;
      const bool number =
          looks_numeric(row[column]) || (with_limits_ && text::is_limit(row[column]));
      if (!number && !is_missing(row[column])) return false;
      any_number |= number;
    }
    return any_number && !row[0].ends_with(':');
  }

  /// In a table without numbers, the header is the first full row, unless its text comes again.
  finding among_words() const {
    std::size_t top = 0;
    while (rows_[top].fields.size() < width()) ++top;
    if (width() == 1 && rows_.size() > 2 && rows_[1].empty_rows_above > 0) top = 1;
    const bool recurs = std::any_of(rows_.begin() + top + 1, rows_.end(), [&](const record& row) {
      return row[width() - 1] == rows_[top][width() - 1];
    });
    return {top, options_.text.header || !recurs,
            !options_.text.header && !recurs && !heads_its_column(rows_.subspan(top), width() - 1)};
  }

  /// The header is the first full row in the block of text above the data. Any further row in
  /// that block counts as data, and so is refused if it is not.
  std::optional<std::size_t> header_above(std::size_t data) const {
    std::optional<std::size_t> header;
    for (std::size_t above = data; above-- > 0;) {
      const record& row = rows_[above];
      if (width() == 1) {
        if (above == 0 || row.empty_rows_above > 0 || is_under_title(above)) return above;
      } else if (filled_cells(row) > 1 ? 2 * filled_cells(row) > width() && !row[0].ends_with(':')
                                       : above + 1 == data && names_second_column(row, data)) {
        const bool fits =
            header && !has_number(rows_[*header]) && rows_[*header].fields.size() >= width();
        if (fits && row.fields.size() != width()) break;  // A title that holds a delimiter.
        header = above;
        if (names_counts(row)) break;
      }
      if (row.empty_rows_above > 0) break;
    }
    return header;
  }

  /// Whether a lone word is a header under its title, rather than a bad value under a header.
  bool is_under_title(std::size_t index) const {
    const std::string_view title = rows_[index - 1][0], word = rows_[index][0];
    return title.find(' ') != title.npos && title.size() > word.size() && !is_missing(word) &&
           word.find_first_of("#0123456789") == word.npos &&
           !word.starts_with('\xEF');  // Full-width digits.
  }

  /// One name over two columns, as in ",calls", or in what R's write.table makes.
  bool names_second_column(const record& row, std::size_t data) const {
    return width() == 2 && (row[0].empty() || rows_[data].empty_rows_above == 0);
  }

  /// A header may mix numbers with words such as "other", and so may a damaged row of data.
  void check_mixed(const record& row) const {
    std::optional<std::size_t> word;
    bool any_number = false;
    for (std::size_t column = 0; column < std::min(width(), row.fields.size()); ++column) {
      if (!numeric_[column] || row[column].empty()) continue;
      const bool number = looks_numeric(row[column]);
      any_number |= number;
      if (!number && meaning_of(row[column]) == column_meaning::unknown)
        word = word.value_or(column);
    }
    if (!word || row[0].empty()) return;
    if (any_number || (width() == 1 && (is_missing(row[0]) || row[0].starts_with('#')))) {
      refuse("{}, line {}, column {}: {} is not a number; if this line is a header, pass {}", file_,
             row.line, *word + 1, quote(row[*word]), options_.spell(option::header));
    }
  }

  /// Whether a row of numbers names the columns, as when pandas writes a frame without names.
  bool is_numeric_header(std::size_t top) const {
    const record& row = rows_[top];
    if (top + 1 == rows_.size()) return false;
    const column_meaning corner = meaning_of(row[0]);
    if (row[0].empty() && width() > 1) {
      const rows_view below = rows_.subspan(top + 1);
      return numeric_[0] ? counts_up(below, 0) : !below.front()[0].empty();
    }
    if (corner == column_meaning::row_name || corner == column_meaning::outcome) return true;
    if (width() > 2 && open_outcome(row.fields.back().text)) return true;

    if (const std::string_view sign = sign_of_header(rows_.subspan(top)); !sign.empty()) {
      refuse("{}, line {}: these {} may be data or the names of the columns: pass {} or {}", file_,
             row.line, sign, options_.spell(option::no_header), options_.spell(option::header));
    }
    return false;
  }

  std::vector<double> values_of(const record& row) const {
    std::vector<double> values;
    for (std::size_t column = 0; column < width(); ++column) {
      if (numeric_[column]) values.push_back(parse_number(row[column]).value_or(0));
    }
    return values;
  }

  /// What sets the first row's numbers apart from the rest, as those of a header would be.
  std::string_view sign_of_header(rows_view rows) const {
    const std::vector<double> top = values_of(rows[0]);
    const rows_view below = rows.subspan(1, std::min<std::size_t>(rows.size() - 1, 20));
    const auto only_top = [&](const auto& has) {
      return has(top) && std::none_of(below.begin(), below.end(),
                                      [&](const record& row) { return has(values_of(row)); });
    };
    const auto within = [](double least, double greatest) {
      return [=](const std::vector<double>& values) {
        return std::all_of(values.begin(), values.end(),
                           [=](double value) { return value >= least && value <= greatest; });
      };
    };
    const auto are_whole = [](const std::vector<double>& values) {
      return std::all_of(values.begin(), values.end(), [](double x) { return x == std::floor(x); });
    };
    const auto rise = [](const std::vector<double>& values) {
      return std::adjacent_find(values.begin(), values.end(), std::greater_equal()) == values.end();
    };
    const bool headed = !numeric_[0] && heads_its_column(rows, 0);
    const bool years =
        are_whole(top) && within(1900, 2099)(top) &&
        (headed || ((top.size() > 1 || top[0] != 2000) && only_top(within(1200, 3000))));
    if (years) return "years";
    if (rises_evenly(top) && !rises_evenly(values_of(rows[1])) &&
        (!numeric_[0] || (top[0] == 0 && top[1] == 1)))
      return "evenly rising numbers";
    if (top.size() < 2 || !rise(top)) return {};
    const bool apart = top.size() > 2 && below.size() > 1 && only_top(are_whole);
    const bool suspect = (headed && (top.size() > 2 || text::names_a_key(rows[0][0]))) ||
                         ((apart || top.size() > 5) && only_top(rise)) || std::isinf(top.back());
    return suspect && (headed || apart || top.size() > 2) ? "rising numbers" : "";
  }

  const std::string& file_;
  rows_view rows_;
  const read_options& options_;
  bool with_limits_;  ///< Whether a cell such as "<0.5" is data.
  std::vector<bool> numeric_;
};

/// Takes the lines that start with "# " off the top, and returns the last, which is where
/// numpy.savetxt puts a header.
std::optional<record> take_comments(rows_view& rows, char delimiter) {
  std::optional<record> last;
  while (!rows.empty() &&
         (rows[0][0].starts_with("# ") || (rows[0][0] == "#" && delimiter == ' '))) {
    last = rows.front();
    rows = rows.subspan(1);
    if (delimiter == ' ') {
      last->fields.erase(last->fields.begin());
    } else {
      last->fields[0].text.remove_prefix(2);
    }
  }
  return last;
}

std::vector<std::string> column_names(const std::string& file, const record& header, rows_view data,
                                      std::size_t width, char delimiter,
                                      const read_options& options) {
  std::vector<std::string> names;
  const field& first = data.front().fields.front();
  if (header.fields.size() + 1 == width) {
    // R's write.table leaves the column of row names without a place in the header.
    if (first.quoted || !looks_numeric(first.text) || (data.size() > 2 && counts_up(data, 0))) {
      names.emplace_back();
    } else if (width == 2) {
      refuse(
          "{}, line {}: one name stands over two columns: if each line is one number, pass "
          "{} or {}; if {} separates columns, pass {}",
          file, header.line, options.spell(option::decimal, "','"),
          options.spell(option::decimal, "'.'"), quote({&delimiter, 1}),
          options.spell(option::skip_lines, std::to_string(header.line)));
    }
  }
  for (const field& cell : header.fields) {
    if (!text::is_utf8(cell.text)) {
      refuse("{}, line {}, column {}: {}", file, header.line, names.size() + 1, not_utf8(options));
    }
    names.push_back(cell.unescaped());
  }
  return names;
}

}  // namespace

table_top find_header(const std::string& file, rows_view rows, char delimiter,
                      const read_options& options, bool for_models) {
  std::optional<record> header = take_comments(rows, delimiter);
  if (rows.empty()) return {};

  const header_finder finder(file, rows, options, for_models);
  const auto [top, is_header, in_doubt] = finder.find();
  if (top > 0) {
    options.note(fmt::format("{}: the table starts at line {}; what is above is taken as a title",
                             file, rows[top].line));
  }
  if (is_header) {
    header = rows[top];
  } else if (header && (header->fields.size() != finder.width() || has_number(*header))) {
    header.reset();
  }
  const rows_view data = rows.subspan(top + is_header);
  if (data.empty()) {
    refuse("{} has no data: line {}, {}, is taken as its header", file, rows[top].line,
           quote(rows[top][0]));
  }

  std::vector<std::string> names(finder.width());
  if (header) names = column_names(file, *header, data, finder.width(), delimiter, options);
  return {header.has_value(), in_doubt, std::move(names), data};
}

}  // namespace kullback::io
