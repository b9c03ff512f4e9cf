#include "host/io/text/cell_column.hpp"

#include <algorithm>
#include <unordered_map>

#include "host/io/refuse.hpp"

namespace kullback::io {
namespace {

/// A number, perhaps of money, whose sign a spreadsheet puts ahead of the currency: -$5.
std::optional<double> read_amount(const number_format& format, std::string_view text) {
  if (!text::take_prefix(text, {"-$", "-€", "-£"})) return format.read(without_currency(text));
  const auto size = format.read(text);
  return size ? std::optional(-*size) : std::nullopt;
}

}  // namespace

void cell_column::add_other(std::int64_t row, const field& cell, std::int64_t line) {
  std::string unescaped;
  std::string_view text = cell.text;
  if (cell.quoted && text.find('"') != text.npos) text = unescaped = cell.unescaped();
  std::optional<std::int64_t> code = words_.find(text);
  if (!code) {
    if (is_missing(text)) return;
    if (const auto value = read_amount(table_.shape().numbers, text)) {
      expects_word_ = false;
      return add_number(row, *value);
    }
    if (!text::is_utf8(text)) table_.refuse_cell(line, position, not_utf8(table_.options()));
    if (words_.labels().empty()) first_word_line_ = line;
    code = words_.add(text);
  }
  expects_word_ = true;
  if (std::ssize(codes_) < row) codes_.resize(row, -1);
  codes_.push_back(static_cast<std::int32_t>(*code));
}

void cell_column::keep(std::int64_t rows) {
  rows_ = rows;
  numbers_.resize(std::min<std::size_t>(numbers_.size(), rows));
  codes_.resize(std::min<std::size_t>(codes_.size(), rows));
  while (!numbers_.empty() && std::isnan(numbers_.back())) numbers_.pop_back();
  while (!codes_.empty() && codes_.back() < 0) codes_.pop_back();
}

bool cell_column::make_booleans() {
  const label_list& words = words_.labels();
  std::vector<double> truths;
  for (std::int32_t at = 0, last = *std::max_element(codes_.begin(), codes_.end()); at <= last;
       ++at) {
    if (!numbers_.empty() || !is_one_of(words[at], {"true", "false"})) return false;
    truths.push_back(is_one_of(words[at], {"true"}));
  }
  for (const std::int32_t code : codes_) numbers_.push_back(code < 0 ? NAN : truths[code]);
  return true;
}

/// Numbers among the words become words too, unless it is the words that look out of place.
void cell_column::make_categories(data_column& made) {
  constexpr std::size_t most_levels = 100;
  const auto words =
      std::count_if(codes_.begin(), codes_.end(), [](int code) { return code >= 0; });
  // Words are numbered as they come, and those of a footer have been cut off.
  made.labels = words_.labels().strings();
  made.labels.resize(1 + *std::max_element(codes_.begin(), codes_.end()));
  const std::string first = made.labels.front();
  const read_options& options = table_.options();
  const auto is_misspelt = [](std::string_view word) {
    return parse_number(without_currency(word), '.') || parse_number(without_currency(word), ',');
  };
  if (std::all_of(made.labels.begin(), made.labels.end(), is_misspelt)) {
    table_.refuse_cell(first_word_line_, position,
                       table_.shape().numbers.explain(without_currency(first), options));
  }

  codes_.resize(rows_, -1);
  std::unordered_map<double, std::int32_t> code_of;
  std::int64_t numbers = 0;
  for (std::size_t row = 0; row < numbers_.size(); ++row) {
    if (std::isnan(numbers_[row])) continue;
    const auto [entry, is_new] = code_of.try_emplace(numbers_[row], made.labels.size());
    if (is_new) made.labels.push_back(fmt::format("{}", numbers_[row]));
    codes_[row] = entry->second;
    ++numbers;
  }
  if (code_of.size() > most_levels && numbers > 9 * words) {
    table_.refuse_cell(
        first_word_line_, position,
        fmt::format("{} is not a number, as most of the column is: correct it, or pass {} or {}",
                    quote(first),
                    table_.spell(option::skip_lines, std::to_string(first_word_line_)),
                    table_.spell(option::ignore, name_)));
  }
  made.kind = column_kind::category;
  made.remark = fmt::format("line {} has {}", first_word_line_, quote(first));
}

data_column cell_column::finish(std::vector<double>& numbers, std::vector<std::int32_t>& codes) {
  data_column made{.name = name_, .values = {}};
  if (!codes_.empty() && make_booleans()) {
    made.kind = column_kind::boolean;
  } else if (!codes_.empty()) {
    make_categories(made);
    codes = std::move(codes_);
    made.values = vector_view<const std::int32_t>{codes.data(), rows_};
    return made;
  }
  numbers = std::move(numbers_);
  numbers.resize(rows_, NAN);
  made.values = vector_view<const double>{numbers.data(), rows_};
  return made;
}

}  // namespace kullback::io
