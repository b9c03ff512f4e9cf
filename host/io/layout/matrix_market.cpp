#include "host/io/layout/matrix_market.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>

#include "host/io/layout/entries.hpp"
#include "host/io/refuse.hpp"
#include "host/io/text/numbers.hpp"
#include "host/io/text/words.hpp"

// The format is NIST's: https://math.nist.gov/MatrixMarket/formats.html

namespace kullback::io {
namespace {

constexpr std::string_view banner = "%%matrixmarket", byte_order_mark = "\uFEFF";

/// The file's lines, split at blanks.
class word_lines {
 public:
  word_lines(input_file& file, const read_options& options) : file_(file), options_(options) {
    if (file.buffered().starts_with(byte_order_mark)) file.drop(byte_order_mark.size());
  }

  /// Moves to the next line that is not blank or, after the first, a comment.
  bool next() {
    do {
      if (!take_line()) return false;
    } while (words.empty() || (line_ > 1 && words.front().starts_with('%')));
    return true;
  }

  template <class... Parts>
  [[noreturn]] void refuse_line(fmt::format_string<Parts...> cause, Parts&&... parts) const {
    refuse("{}, line {}: {}", file_.name(), line_,
           fmt::format(cause, std::forward<Parts>(parts)...));
  }

  void require_words(std::size_t count, std::string_view meaning) const {
    if (words.size() != count)
      refuse_line("it should hold {}, but has {}", meaning, counted(std::ssize(words), "field"));
  }

  std::int64_t integer(std::size_t word, std::string_view meaning, std::int64_t least,
                       std::int64_t most) const {
    const std::string_view text = words[word];
    std::int64_t value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc() || end != text.data() + text.size() || value < least || value > most) {
      refuse_line("the {} is {}, but must be a whole number from {}{}", meaning, quote(text), least,
                  most == INT64_MAX ? "" : fmt::format(" to {}", most));
    }
    return value;
  }

  double weight(std::size_t word, value_rule rule) const {
    const auto value = text::parse_plain(words[word].substr(words[word].starts_with('+')), '.');
    const std::string_view wrong = value ? objection(rule, *value) : "is not a number";
    if (!wrong.empty()) refuse_line("{} {}", quote(words[word]), wrong);
    return value.value_or(0);
  }

  std::vector<std::string_view> words;

 private:
  bool take_line() {
    constexpr std::size_t block = 1 << 20;
    const auto line_end = [&] {
      const std::string_view text = file_.buffered();
      return std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; }) -
             text.begin();
    };
    std::size_t end = line_end();
    for (; end + 1 >= file_.buffered().size() && !file_.ended(); end = line_end()) {
      if (end > 16 * block) refuse("{}, line {}: the line has no end", file_.name(), line_ + 1);
      file_.fill(end + block);
      options_.progress(file_.share_read());
    }
    const std::string_view text = file_.buffered();
    if (text.empty()) return false;
    words.clear();
    for (std::size_t at = 0, start = 0; at <= end; ++at) {
      if (at < end && text[at] != ' ' && text[at] != '\t') continue;
      if (at > start) words.push_back(text.substr(start, at - start));
      start = at + 1;
    }
    file_.drop(std::min(text.size(), end + 1 + text.substr(end).starts_with("\r\n")));
    ++line_;
    return true;
  }

  input_file& file_;
  const read_options& options_;
  std::int64_t line_ = 0;
};

struct matrix_kind {
  bool lists_places, has_values, is_symmetric;
};

matrix_kind read_banner(word_lines& lines) {
  lines.next();
  lines.require_words(5, "%%MatrixMarket and four words");
  const auto choice = [&](std::size_t word, std::initializer_list<std::string_view> known) {
    std::string given = folded(lines.words[word]);
    if (std::ranges::find(known, given) == known.end())
      lines.refuse_line("{} is not read: it must be {}", quote(lines.words[word]),
                        fmt::join(known, " or "));
    return given;
  };
  choice(1, {"matrix"});
  const bool lists_places = choice(2, {"coordinate", "array"}) == "coordinate";
  const std::string field =
      lists_places ? choice(3, {"real", "double", "integer", "unsigned-integer", "pattern"})
                   : choice(3, {"real", "double", "integer", "unsigned-integer"});
  return {lists_places, field != "pattern", choice(4, {"general", "symmetric"}) == "symmetric"};
}

}  // namespace

bool is_matrix_market(input_file& file) {
  std::string_view start = file.fill(64);
  if (start.starts_with(byte_order_mark)) start.remove_prefix(byte_order_mark.size());
  return folded(start.substr(0, banner.size())) == banner;
}

histograms read_matrix_market(input_file& file, const read_options& options, value_rule rule) {
  if (options.layout.names_columns()) {
    refuse("{} is a Matrix Market file, which has no columns to name; {} reads it by column",
           file.name(), options.spell(option::transpose));
  }
  word_lines lines(file, options);
  const matrix_kind kind = read_banner(lines);
  if (kind.lists_places && rule == value_rule::logit)
    lines.refuse_line("a list of coordinates cannot hold logits, since it leaves out zeros");
  if (!lines.next()) refuse("{} ends before the line that gives its size", file.name());
  lines.require_words(2 + kind.lists_places, kind.lists_places
                                                 ? "the numbers of rows, columns and entries"
                                                 : "the numbers of rows and columns");
  const std::int64_t most = kind.lists_places ? INT64_MAX : INT32_MAX;
  const std::int64_t rows = lines.integer(0, "number of rows", 1, most),
                     columns = lines.integer(1, "number of columns", 1, most);
  if (kind.is_symmetric && rows != columns) lines.refuse_line("a symmetric matrix must be square");
  const std::int64_t promised = kind.lists_places   ? lines.integer(2, "number of entries", 0, most)
                                : kind.is_symmetric ? rows * (rows + 1) / 2
                                                    : rows * columns;

  const bool turned = options.layout.transpose;
  std::vector<matrix_entry> entries;
  std::int64_t seen = 0;
  for (std::int64_t row = 0, column = 0; lines.next(); ++seen) {
    if (seen == promised) lines.refuse_line("the file should have only {} entries", promised);
    if (kind.lists_places) {
      lines.require_words(2 + kind.has_values,
                          kind.has_values ? "a row, a column and a value" : "a row and a column");
      row = lines.integer(0, "row", 1, rows) - 1;
      column = lines.integer(1, "column", 1, columns) - 1;
    } else {
      lines.require_words(1, "one value");
      if (seen > 0 && ++row == rows) row = kind.is_symmetric ? ++column : (++column, 0);
    }
    if (kind.is_symmetric && column > row)
      lines.refuse_line("a symmetric matrix lists no entry above its diagonal");
    const double value = kind.has_values ? lines.weight(lines.words.size() - 1, rule) : 1;
    entries.push_back({turned ? column : row, turned ? row : column, value});
    if (kind.is_symmetric && row != column)
      entries.push_back({turned ? row : column, turned ? column : row, value});
  }
  if (seen < promised)
    refuse("{} ends after {} of its {} entries: it may be cut short", file.name(), seen, promised);

  histograms made;
  made.source = file.name();
  made.reading = fmt::format("Matrix Market, a histogram in each {}", turned ? "column" : "row");
  made.weights = matrix_of(made.source, turned ? columns : rows, turned ? rows : columns, entries);
  return made;
}

}  // namespace kullback::io
