#include "host/engine/tables/columns.hpp"

#include "host/engine/tables/patterns.hpp"
#include "host/text/bands.hpp"
#include "host/text/numbers.hpp"

namespace kullback::columns {
namespace {

using namespace patterns;
using text::column_meaning;
using text::has_word;

bool says_percent(const table_column& column) {
  return column.percent || column.name.find('%') != std::string::npos ||
         has_word(column.name, {"percent", "percentage", "pct"});
}

/// Whether `copy` is `source`, or its running sum, scaled to a total of `whole` and rounded.
bool follows(numbers copy, numbers source, double whole, bool running) {
  const double scale = whole / sum(source), digit = last_digit(copy);
  const double slack = scale == 1 ? 1e-9 : std::min(digit * 0.51, 0.006 * whole) + 1e-7;
  double so_far = 0;
  for (std::size_t row = 0; row < copy.size(); ++row) {
    so_far = source[row] + (running ? so_far : 0);
    if (!(std::abs(copy[row] - scale * so_far) <= slack)) return false;
  }
  return true;
}

bool says_id(const table_column& column) {
  return has_word(column.name, {"id", "code", "zip", "fips", "sku", "nr"});
}

bool are_consecutive(const std::vector<double>& values) {
  return values.size() > 2 && are_whole(values) && even_step(values) == 1;
}

/// Whether a rising column is explained as a bin: all rows have one total, or all bins grow.
bool rises_as_a_bin(const table_sample& table, const list& bins) {
  std::vector<double> totals(table.columns[bins[0]].numbers.size());
  bool all_rise = bins.size() > 2;
  for (const std::size_t bin : bins) {
    const std::vector<double>& values = table.columns[bin].numbers;
    std::transform(totals.begin(), totals.end(), values.begin(), totals.begin(), std::plus());
    all_rise &= rise(values);
  }
  return all_rise || levels(totals).size() == 1;
}

}  // namespace

column_meaning meaning(const table_sample& table, std::size_t column) {
  const std::string& name = table.columns[column].name;
  return table.has_header || !name.empty() ? text::meaning_of(name) : column_meaning::unknown;
}

bool is_index(const table_sample& table, std::size_t column) {
  return column == 0 && meaning(table, 0) == column_meaning::index &&
         !table.columns[0].numbers.empty() && table.columns.size() > 1;
}

bool counts_up(const table_column& column) {
  numbers values = column.numbers;
  if (values.size() > 2) values = values.first(values.size() - 1);  // The last may be a total.
  return !values.empty() && (values[0] == 0 || values[0] == 1) &&
         (values.size() == 1 || even_step(values) == 1);
}

bool is_identifier(const table_column& column) {
  return says_id(column) && are_whole(column.numbers) && are_distinct(column.numbers);
}

bool holds_bands(const table_column& column) {
  const std::vector<std::string_view> texts(column.texts.begin(), column.texts.end());
  return are_bands({column.name, texts});
}

bool is_damaged(const table_sample& table, std::size_t column) {
  const table_column& own = table.columns[column];
  const auto words = std::ranges::count_if(own.texts, [](const std::string& cell) {
    return !text::parse_number(cell) && text::says_total(cell) == text::total_word::no;
  });
  return words > 0 && 2 * words < std::ssize(own.texts) && !own.labels && !says_id(own) &&
         meaning(table, column) != column_meaning::row_name && !holds_bands(own);
}

std::string_view restatement(const table_sample& table, std::size_t column, const list& others) {
  const table_column& own = table.columns[column];
  const auto in_percent = [&](std::size_t other) { return says_percent(table.columns[other]); };
  if (says_percent(own) && !std::all_of(others.begin(), others.end(), in_percent))
    return "a percentage";
  // A table with more columns is no frequency table.
  if (others.size() > 8 || own.numbers.size() < (are_whole(own.numbers) ? 3 : 2) ||
      levels(own.numbers).size() < 2)
    return {};
  for (const std::size_t other : others) {
    const std::vector<double>& source = table.columns[other].numbers;
    if (other >= column || source == own.numbers || source.size() != own.numbers.size()) continue;
    for (const double whole : {1.0, 100.0}) {
      if (are_whole(source) && follows(own.numbers, source, whole, false)) return "a percentage";
      if (source.size() > 2 && follows(own.numbers, source, whole, true)) return "a running total";
    }
    if (source.size() > 2 && sum(source) > 20 && follows(own.numbers, source, sum(source), true))
      return "a running total";
  }
  return {};
}

verdict is_key(const table_sample& table, std::size_t column, const list& numbers, bool named) {
  const table_column& own = table.columns[column];
  const std::vector<double>& values = own.numbers;
  const bool leads = !named && column == numbers.front();
  const column_meaning means = meaning(table, column);
  if (leads && means == column_meaning::row_name) return verdict::yes;
  if (leads && (means == column_meaning::outcome || text::names_a_key(own.name)))
    return verdict::perhaps;
  if (!are_whole(values)) return verdict::no;

  // A pattern that the neighbouring bins share says nothing.
  const auto alone = [&](const auto& pattern) {
    const std::size_t near = std::min<std::size_t>(numbers.size(), 8);
    return pattern(values) &&
           std::none_of(numbers.begin(), numbers.begin() + near, [&](std::size_t other) {
             return other != column && pattern(table.columns[other].numbers);
           });
  };
  const auto [least, greatest] = std::minmax_element(values.begin(), values.end());
  const bool years = all_within(values, 1900, 2100) &&
                     alone([](const auto& some) { return all_within(some, 1200, 3000); });
  const bool one_length =
      *least >= 100 && std::floor(std::log10(*least)) == std::floor(std::log10(*greatest));
  if (has_word(own.name, {"year", "yr"}) && all_within(values, 1800, 2100)) return verdict::yes;
  if (says_id(own) && (are_distinct(values) || one_length)) {
    return one_length || are_consecutive(values) || counts_up(own) ? verdict::yes
                                                                   : verdict::perhaps;
  }
  const bool codes =
      one_length && *least >= 10'000 && are_distinct(values) &&
      alone([&, limit = *least / 100](const auto& some) { return !all_within(some, 0, limit); });
  const bool sorted =
      leads && values.size() >= 5 &&
      (table.has_header
           ? rise(patterns::numbers(values).first(std::max<std::size_t>(5, values.size() - 1)))
           : counts_up(own));
  const bool serial =
      table.has_header && (values.size() > 3 || *least > 100) && alone(are_consecutive);
  return ((sorted || serial) && !rises_as_a_bin(table, numbers)) ||
                 (values.size() > 1 && (years || codes))
             ? verdict::perhaps
             : verdict::no;
}

bool may_tally(const table_column& value, const table_column& amount) {
  const std::vector<double>&values = value.numbers, &counts = amount.numbers;
  if (!are_whole(counts) || !are_distinct(values) || counts.size() != values.size()) return false;
  std::vector<double> totals(values.size());
  std::transform(values.begin(), values.end(), counts.begin(), totals.begin(), std::plus());
  if (levels(totals).size() == 1) return false;  // Successes and failures.
  const bool most_first = std::is_sorted(counts.rbegin(), counts.rend());
  const int signs = rise(values) + most_first + are_consecutive(levels(values));
  // Outcomes leave few gaps, in whatever order they are listed.
  const auto [least, greatest] = std::minmax_element(values.begin(), values.end());
  const auto size = static_cast<double>(values.size());
  if (size > 5 && are_whole(values) && *greatest - *least < 1.25 * size) return true;
  // The fewer the rows, the more easily chance puts them in order.
  if (values.size() == 3)
    return signs > 1 && are_consecutive(levels(values)) && !are_consecutive(levels(counts));
  return values.size() > 3 &&
         (signs > (values.size() == 4 ? 1 : 0) || are_consecutive(levels(values)));
}

}  // namespace kullback::columns
