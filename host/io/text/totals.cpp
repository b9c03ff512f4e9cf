#include "host/io/text/totals.hpp"

#include <cmath>
#include <numeric>

#include "host/io/refuse.hpp"

namespace kullback::io {
namespace {

/// Allows for figures that were rounded for display.
bool is_sum(double value, double sum) {
  const bool whole = value == std::floor(value) && sum == std::floor(sum);
  return sum != 0 && std::abs(value - sum) <= (whole ? 0 : 0.005) * std::abs(sum);
}

/// Whether each row's value in `slot` is the sum of its others.
bool column_adds_up(const table_data& data, std::size_t width, std::size_t slot) {
  for (std::int64_t row = 0; row < data.rows; ++row) {
    const auto values = data.numbers.span().subspan(row * width, width);
    const double others = std::accumulate(values.begin(), values.end(), -values[slot]);
    if (values[slot] != others && !is_sum(values[slot], others)) return false;
  }
  return width > 2;
}

std::string advice(const table& table) {
  return "pass " + table.spell(option::totals, "drop") + " or " +
         table.spell(option::totals, "keep");
}

}  // namespace

bool total_rows::leaves_out(const record& row, std::span<const column_id> text_columns) {
  if (rule_ == totals_rule::keep || !is_total(row, text_columns)) return false;
  count(row.line);
  subtotals_.assign(request_.numbers.size(), 0);
  return true;
}

void total_rows::add_up(std::int64_t rows) {
  const std::size_t width = request_.numbers.size();
  sums_.resize(width);
  subtotals_.resize(width);
  for (; summed_rows_ < rows; ++summed_rows_) {
    for (std::size_t slot = 0; slot < width; ++slot) {
      sums_[slot] += data_.numbers[summed_rows_ * width + slot];
      subtotals_[slot] += data_.numbers[summed_rows_ * width + slot];
    }
  }
}

/// A row that calls itself a total is left out if it adds up, or has gaps where data would be.
bool total_rows::is_total(const record& row, std::span<const column_id> text_columns) {
  column_id place = 0;
  while (row[place].empty()) ++place;
  total_word word = says_total(row[place]);
  for (const column_id column : text_columns) {
    if (says_total(row[column]) > word) word = says_total(row[place = column]);
  }
  if (word == total_word::no) return false;

  add_up(data_.rows);
  std::size_t matches = 0;
  bool gaps = false;
  for (std::size_t slot = 0; slot < request_.numbers.size(); ++slot) {
    const auto value = table_.shape().numbers.read(row[request_.numbers[slot].column]);
    gaps |= !value;
    matches += value && (is_sum(*value, sums_[slot]) || is_sum(*value, subtotals_[slot]) ||
                         (*value == 0 && sums_[slot] == 0));
  }
  const bool adds_up = matches > 0 && matches == request_.numbers.size() && data_.rows > 1;
  if (word == total_word::perhaps && !adds_up && !gaps) return false;
  if (rule_ == totals_rule::drop) return true;
  if (word == total_word::yes && (adds_up || gaps)) return true;
  table_.refuse_cell(
      row.line, place,
      fmt::format("{} may be a total or data, as the row is {}the sum of those above: {}",
                  quote(row[place]), adds_up ? "" : "not ", advice(table_)));
}

void total_rows::check_last_row() {
  const std::size_t width = request_.numbers.size();
  if (rule_ == totals_rule::keep || width == 0) return;
  const std::int64_t last = data_.rows - 1;
  // A few rows may add up by chance, and most tables show at once that they do not.
  std::int64_t terms = 0;
  double sum = 0;
  const double claimed = data_.numbers[last * width];
  for (std::int64_t row = 0; row < last && (row < 100 || sum <= 2 * std::abs(claimed)); ++row) {
    sum += data_.numbers[row * width];
    terms += data_.numbers[row * width] != 0;
  }
  if (terms < 5 || !is_sum(claimed, sum)) return;
  add_up(last);
  for (std::size_t slot = 0; slot < width; ++slot) {
    const double value = data_.numbers[last * width + slot];
    if (value != sums_[slot] && !is_sum(value, sums_[slot])) return;
  }
  if (rule_ == totals_rule::check) {
    refuse("{}, line {}: the last row is the sum of those above, so it may be a total: {}",
           table_.name(), data_.lines[last], advice(table_));
  }
  count(data_.lines[last]);
  data_.rows = last;
  data_.numbers.remove_last(width);
  if (request_.names) data_.names.pop_back();
  std::erase(data_.open_rows, last);
}

void total_rows::report() const {
  const std::string& file = table_.name();
  const auto& note = table_.options().note;
  if (dropped_ == 1) {
    note(fmt::format("{}: line {} is a total, and is left out", file, first_line_));
  } else if (dropped_ > 1) {
    note(fmt::format("{}: {} totals are left out, the first at line {}", file, dropped_,
                     first_line_));
  }
}

void drop_total_column(const table& table, std::vector<column_id>& bins, table_data& data) {
  const totals_rule rule = table.options().text.totals;
  for (std::size_t slot = 0; rule != totals_rule::keep && slot < bins.size(); ++slot) {
    const total_word word = says_total(table[bins[slot]].name);
    if (word == total_word::no) continue;
    const bool adds_up = column_adds_up(data, bins.size(), slot);
    if (word == total_word::perhaps && !adds_up) continue;
    if (!adds_up && rule == totals_rule::check) {
      refuse("{}: {} may be a total or a bin, as it is not the sum of the others: {}", table.name(),
             table.describe(bins[slot]), advice(table));
    }
    table.options().note(fmt::format("{}: {} is a total, and is left out", table.name(),
                                     table.describe(bins[slot])));
    std::size_t kept = 0;
    for (std::size_t index = 0; index < data.numbers.size(); ++index) {
      if (index % bins.size() != slot) data.numbers[kept++] = data.numbers[index];
    }
    data.numbers.remove_last(data.rows);
    bins.erase(bins.begin() + static_cast<std::ptrdiff_t>(slot));
    return;
  }
}

}  // namespace kullback::io
