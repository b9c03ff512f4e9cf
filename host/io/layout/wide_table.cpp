#include "host/io/layout/wide_table.hpp"

#include <algorithm>

#include "host/io/layout/roles.hpp"
#include "host/io/refuse.hpp"
#include "host/io/text/totals.hpp"

namespace kullback::io {
namespace {

std::optional<column_id> find_names(const table& table, const std::vector<column_id>& columns) {
  const layout_options& layout = table.options().layout;
  if (layout.names == "none") return {};
  if (!layout.names.empty()) return table.find(layout.names, option::names);

  const auto is_text = [&](column_id column) { return !table[column].numeric; };
  const auto text = std::find_if(columns.begin(), columns.end(), is_text);
  if (text != columns.end()) {
    // Text amid the bins is more likely a damaged number than a name, and is refused as one.
    const bool amid = text != columns.begin() && !std::all_of(text, columns.end(), is_text);
    if (!amid && (text == columns.begin() || table.shape().sampled_rows > 1)) return *text;
    return {};
  }
  if (is_index(table, 0) && !table[0].running) return 0;
  const column_id first = columns.front();
  const column_meaning meaning = table[first].meaning;
  if (meaning == column_meaning::row_name) {
    table.options().note(fmt::format("{}: {} names the rows; {} makes it a bin", table.name(),
                                     table.describe(first), table.spell(option::names, "none")));
    return first;
  }
  if (layout.rows) return {};
  const bool may_be_key = is_one_of(
      table[first].name, {"store", "shop", "site", "sample", "product", "sku", "item", "user",
                          "customer", "doc", "month", "week", "day", "date", "hour"});
  if (meaning == column_meaning::outcome || may_be_key ||
      (table[first].rising && (table.shape().has_header || table[first].running))) {
    refuse(
        "{}: {} may be a bin, or may label the rows: pass {}, or {}; for one histogram of "
        "outcomes and counts, pass {} and {}",
        table.name(), table.describe(first), table.spell(option::names, "none"),
        table.spell(option::names, first), table.spell(option::column),
        table.spell(option::counts));
  }
  return {};
}

/// Group, category and count look like a name and two bins, except that the names repeat.
void refuse_long_table(const table& table, column_id names, const std::vector<column_id>& bins,
                       const table_data& data) {
  label_index seen;
  for (std::int64_t row = 0; row < std::min<std::int64_t>(data.rows, 100'000); ++row) {
    if (seen.add(data.names[row]) == row) continue;
    refuse(
        "{}, line {}: {} comes again: for a table of group, category and count, pass {} {} {}; "
        "if each row is a histogram, pass {}",
        table.name(), data.lines[row], quote(data.names[row]), table.spell(option::by, names),
        table.spell(option::column, bins[0]), table.spell(option::counts, bins[1]),
        table.spell(option::rows));
  }
}

}  // namespace

histograms read_wide_table(table& table, value_rule rule) {
  std::vector<column_id> columns, bins, ignored;
  for (column_id column = 0; column < table.shape().columns.size(); ++column) {
    if (!table[column].blank && !is_index(table, column)) columns.push_back(column);
  }
  if (columns.empty()) refuse("{} has no column of counts", table.name());
  table_request request{.names = find_names(table, columns)};
  for (const column_id column : columns) {
    if (column == request.names) continue;
    const bool is_bin = table[column].numeric || !request.names || table.shape().sampled_rows == 1;
    (is_bin ? bins : ignored).push_back(column);
    if (is_bin) request.numbers.push_back({column, rule});
  }
  if (bins.empty()) refuse("{} has no column of counts", table.name());
  table_data data = table.read(request);

  const read_options& options = table.options();
  if (!ignored.empty()) {
    options.note(
        fmt::format("{}: columns of text are not used: {}", table.name(), table.list(ignored)));
  }
  if (request.names && bins.size() == 2 && !options.layout.rows && options.layout.names.empty()) {
    refuse_long_table(table, *request.names, bins, data);
  }
  drop_total_column(table, bins, data);

  histograms made;
  made.source = table.name();
  made.labels_from_header = table.shape().has_header;
  if (made.labels_from_header) {
    for (const column_id column : bins) made.labels.push_back(table[column].name);
  }
  made.weights = {std::move(data.numbers), data.rows, std::ssize(bins)};
  made.names = std::move(data.names);
  made.lines = std::move(data.lines);
  return made;
}

}  // namespace kullback::io
