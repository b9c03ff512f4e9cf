#include "host/io/layout/wide_table.hpp"

#include <algorithm>

#include "host/io/layout/roles.hpp"
#include "host/io/refuse.hpp"
#include "host/io/text/totals.hpp"

namespace kullback::io {
namespace {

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

number_buffer transposed(const number_buffer& numbers, std::size_t rows) {
  number_buffer turned(numbers.size());
  const std::size_t columns = numbers.size() / rows;
  for (std::size_t at = 0; at < numbers.size(); ++at)
    turned[at % columns * rows + at / columns] = numbers[at];
  return turned;
}

}  // namespace

histograms read_wide_table(table& table, table_reading reading, value_rule rule) {
  std::vector<column_id>& bins = reading.bins;
  if (bins.empty()) refuse("{} has no column of counts", table.name());
  table_request request{.names = reading.names};
  for (const column_id column : bins) request.numbers.push_back({column, rule});
  table_data data = table.read(request);

  const layout_options& layout = table.options().layout;
  if (request.names && bins.size() == 2 && !layout.rows && !layout.transpose &&
      layout.names.empty()) {
    refuse_long_table(table, *request.names, bins, data);
  }
  if (rule != value_rule::logit) drop_total_columns(table, reading, data);

  histograms made;
  made.source = table.name();
  made.reading = account_of(table, reading);
  if (table.shape().has_header) {
    for (const column_id column : bins) made.labels.push_back(table[column].name);
  }
  made.names = std::move(data.names);
  std::int64_t rows = data.rows, width = std::ssize(bins);
  if (reading.layout == table_layout::columns) {
    data.numbers = transposed(data.numbers, rows);
    std::swap(rows, width);
    std::swap(made.names, made.labels);
    reading.value = reading.names;
  } else {
    made.labels_from_header = table.shape().has_header;
    made.lines = std::move(data.lines);
  }
  if (rule != value_rule::logit) {
    label_list places;
    while (layout.cumulative && made.labels.empty() && places.size() < width)
      places.push_back(std::to_string(places.size()));
    made.cumulative = undo_running_totals(table, reading, data.numbers.span(),
                                          places.empty() ? made.labels : places);
  }
  made.weights = {std::move(data.numbers), rows, width};
  return made;
}

}  // namespace kullback::io
