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

bool is_mean(double value, double mean) {
  return std::abs(value - mean) <=
         (value == std::floor(value) ? 0.5 : std::min(0.05, 0.005 * std::abs(mean)));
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

void erase_row(table_data& data, std::int64_t gone) {
  const std::size_t width = data.numbers.size() / data.rows;
  double* const numbers = data.numbers.data();
  std::copy(numbers + (gone + 1) * width, numbers + data.rows * width, numbers + gone * width);
  data.numbers.remove_last(width);
  label_list names;
  line_map lines;
  std::vector<category_column> categories(data.categories.size());
  for (std::int64_t row = 0; row < data.rows; ++row) {
    if (row == gone) continue;
    lines.add(row - (row > gone), data.lines[row]);
    if (!data.names.empty()) names.push_back(data.names[row]);
    for (std::size_t at = 0; at < categories.size(); ++at) {
      const category_column& old = data.categories[at];
      categories[at].of_row.push_back(static_cast<std::uint32_t>(
          categories[at].index.add(old.index.labels()[old.of_row[row]])));
    }
  }
  std::erase_if(data.open_rows, [&](open_row open) { return open.row == gone; });
  for (open_row& open : data.open_rows) open.row -= open.row > gone;
  data.names = std::move(names);
  data.lines = std::move(lines);
  data.categories = std::move(categories);
  --data.rows;
}

std::string advice(const table& table) {
  return "pass " + table.spell(option::totals, "drop") + " or " +
         table.spell(option::totals, "keep");
}

}  // namespace

bool total_rows::leaves_out(const record& row, std::span<const column_id> label_columns) {
  if (rule_ == totals_rule::keep || !is_total(row, label_columns)) return false;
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
bool total_rows::is_total(const record& row, std::span<const column_id> label_columns) {
  column_id place = 0;
  while (row[place].empty()) ++place;
  total_word word = says_total(row[place]);
  bool is_footer = false;
  for (const column_id column : label_columns) {
    total_word own = says_total(row[column]);
    if (table_[column].is_stranger(row[column])) {
      is_footer |= own != total_word::no ||
                   is_one_of(row[column], {"median", "min", "max", "sd", "std", "stdev", "count"});
      own = std::max(own, total_word::perhaps);
    }
    const bool is_used =
        column == request_.names ||
        std::count(request_.categories.begin(), request_.categories.end(), column) > 0;
    is_footer |=
        !is_used && data_.rows > 1 && text::says_average(row[column]) && !table_[column].repeats;
    if (own > word) {
      word = own;
      place = column;
    }
  }
  if (word == total_word::no) return false;

  add_up(data_.rows);
  std::size_t sums = 0, means = 0;
  bool gaps = false;
  const std::size_t width = request_.numbers.size();
  for (std::size_t slot = 0; slot < width; ++slot) {
    const auto value = table_.shape().numbers.read(row[request_.numbers[slot].column]);
    gaps |= !value;
    sums += value && (is_sum(*value, sums_[slot]) || is_sum(*value, subtotals_[slot]) ||
                      (*value == 0 && sums_[slot] == 0));
    means += value && is_mean(*value, sums_[slot] / static_cast<double>(data_.rows));
  }
  if (data_.rows == 0 && width > 0 && !gaps && first_label_.empty()) {
    first_label_ = row[place];
    return false;
  }
  const bool comparable = width > 0 && data_.rows > 1;
  const bool adds_up = comparable && sums == width, averages = comparable && means == width;
  gaps &= says_total(row[place]) != total_word::no;
  if (word == total_word::perhaps && !adds_up && !averages && !gaps && !is_footer) return false;
  if (rule_ == totals_rule::drop) return true;
  if (word == total_word::yes && (adds_up || gaps)) return true;
  table_.refuse_cell(row.line, place,
                     fmt::format("{} may be a total or data, as the row is {} of those above: {}",
                                 quote(row[place]),
                                 adds_up    ? "the sum"
                                 : averages ? "the mean"
                                            : "not the sum",
                                 advice(table_)));
}

void total_rows::check_ends(bool labelled) {
  const auto width = std::ssize(request_.numbers);
  if (rule_ == totals_rule::keep || (!labelled && data_.rows < 6)) return;
  summary_row summary = find_summary({data_.numbers.data(), data_.rows, width}, first_label_, "");
  // A mean of histograms is one more histogram.
  if ((summary.is_mean && width > 1) || (summary.row == 0 && !labelled)) summary = {};
  // Limits are neither added up nor averaged.
  if (std::ranges::count(data_.open_rows, summary.row, &open_row::row) > 0) summary = {};
  std::string_view relation = summary.is_mean ? "the mean" : "the sum";
  if (summary.found == verdict::no) {
    if (says_total(first_label_) != total_word::yes) return;
    summary.row = 0;
    relation = "called a total, but is not the sum";
  }
  const std::int64_t line = data_.lines[summary.row];
  if ((summary.found != verdict::yes && rule_ == totals_rule::check) || data_.rows == 1) {
    refuse("{}, line {}: the row is {} of the others, so it may be a total or data: {}",
           table_.name(), line, relation, advice(table_));
  }
  count(line);
  erase_row(data_, summary.row);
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

void drop_total_columns(const table& table, table_reading& reading, table_data& data) {
  const totals_rule rule = table.options().text.totals;
  if (rule == totals_rule::keep) return;
  std::vector<column_id>& bins = reading.bins;
  const auto settle = [&](std::size_t slot, bool sure, std::string_view relation) {
    if ((!sure && rule == totals_rule::check) || bins.size() == 1) {
      refuse("{}: {} may be a total or a bin, as it is {} of the others: {}", table.name(),
             table.describe(bins[slot]), relation, advice(table));
    }
    table.options().note(fmt::format("{}: {} is a total, and is left out", table.name(),
                                     table.describe(bins[slot])));
    std::size_t kept = 0;
    for (std::size_t index = 0; index < data.numbers.size(); ++index) {
      if (index % bins.size() != slot) data.numbers[kept++] = data.numbers[index];
    }
    data.numbers.remove_last(data.rows);
    reading.unused.push_back({bins[slot], "a total"});
    bins.erase(bins.begin() + static_cast<std::ptrdiff_t>(slot));
  };
  for (std::size_t slot = bins.size(); slot-- > 0;) {
    const total_word word = says_total(table[bins[slot]].name);
    const bool adds_up = word != total_word::no && column_adds_up(data, bins.size(), slot);
    if (adds_up || word == total_word::yes) settle(slot, adds_up, "not the sum");
  }
  const auto width = std::ssize(bins);
  const summary_row summary = find_summary({data.numbers.data(), width, data.rows, 1, width},
                                           table[bins.front()].name, table[bins.back()].name);
  // Without a header, one row shows too little.
  if (summary.found != verdict::no && (table.shape().has_header || data.rows > 2))
    settle(summary.row, summary.found == verdict::yes, summary.is_mean ? "the mean" : "the sum");
}

}  // namespace kullback::io
