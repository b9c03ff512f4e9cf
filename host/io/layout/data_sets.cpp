#include "host/io/layout/data_sets.hpp"

#include <algorithm>

#include "host/io/layout/array_set.hpp"
#include "host/io/layout/histograms.hpp"
#include "host/io/layout/paired_sets.hpp"
#include "host/io/layout/table_sets.hpp"
#include "host/io/npy/npy.hpp"
#include "host/io/refuse.hpp"

namespace kullback::io {
namespace {

/// Each row of histograms counts the outcomes in the header, or else 0, 1, 2, ...
data_sets from_rows(const histograms& rows) {
  data_sets made;
  made.source = rows.source;
  made.reading = rows.reading;
  const std::int64_t bins = rows.bins();
  made.values = number_buffer(bins);
  bool open_last = false;
  for (std::int64_t bin = 0; bin < bins; ++bin) {
    const std::string label = rows.bin_name(bin);
    const auto open = bin + 1 == bins ? open_outcome(label) : std::nullopt;
    const auto outcome = open ? open : parse_number(label);
    if (!outcome) refuse("{}: the header's {} is not an outcome", rows.source, quote(label));
    made.values[bin] = *outcome;
    open_last = open.has_value();
  }
  made.array = rows.weights;
  matrix_view<const double> all = made.array.view(0, rows.rows(), made.converted);
  if (all.column_stride != 1) {
    made.amounts = number_buffer(rows.rows() * bins);
    for (std::int64_t index = 0; index < rows.rows() * bins; ++index) {
      made.amounts[index] = all(index / bins, index % bins);
    }
    all = {made.amounts.data(), rows.rows(), bins};
  }
  for (std::int64_t row = 0; row < rows.rows(); ++row) {
    made.sets.emplace_back(
        counts{made.values.span(), {&all(row, 0), static_cast<std::size_t>(bins)}, open_last});
    if (rows.rows() > 1) made.names.push_back(rows.row_name(row));
  }
  return made;
}

}  // namespace

std::optional<std::int64_t> data_sets::line_of(std::size_t set, std::int64_t index) const {
  std::span<const double> held;
  if (const auto* raw = std::get_if<observations>(&sets[set])) held = raw->values;
  if (const auto* table = std::get_if<counts>(&sets[set])) held = table->values;
  if (const auto* curve = std::get_if<kullback::density>(&sets[set])) held = curve->x;
  if (const auto* limits = std::get_if<censored>(&sets[set])) held = limits->lower;
  if (const auto* events = std::get_if<exposed>(&sets[set])) held = events->values;
  if (lines.empty() || index >= std::ssize(held)) return {};
  const std::int64_t position = held.data() + index - values.data();
  // Data sets that are columns share their lines.
  return lines[rows.empty() ? position % std::ssize(held) : rows[position]];
}

data_sets read_data_sets(const std::string& path, const read_options& options, outcome_kind kind) {
  const layout_options& layout = options.layout;
  if (layout.exposure.empty() && (layout.rows || layout.transpose))
    return from_rows(read_histograms({path}, options, {}).front());
  if (layout.rows) return exposed_rows(read_histograms({path}, options, {}).front(), options);
  input_file file(path);
  if (is_npy(file)) return read_array_set(file, options, rule_for(kind));
  table table(file, options, true);
  const table_reading roles = choose_reading(table);
  return roles.layout == table_layout::columns ? exposed_columns(table, roles)
                                               : read_table_sets(table, roles, kind);
}

}  // namespace kullback::io
