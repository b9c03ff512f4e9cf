#include "host/io/layout/data_sets.hpp"

#include <algorithm>

#include "host/io/layout/array_set.hpp"
#include "host/io/layout/histograms.hpp"
#include "host/io/layout/table_sets.hpp"
#include "host/io/npy/npy.hpp"
#include "host/io/refuse.hpp"

namespace kullback::io {
namespace {

/// Finds the outcomes or observations if no option or name has.
void choose_value(const table& table, column_roles& roles) {
  const layout_options& layout = table.options().layout;
  const bool amount_given = !(layout.counts + layout.weights + layout.density).empty();
  if (!roles.value && roles.numbers.empty() && roles.amount && !amount_given) {
    // A lone column of numbers holds observations, even if they are called counts.
    const auto binned = [&](column_id column) { return table[column].intervals; };
    if (std::none_of(roles.words.begin(), roles.words.end(), binned)) {
      std::swap(roles.value, roles.amount);
    }
  }
  if (!roles.value && roles.numbers.size() == 1) {
    // Such a name alone is too weak a reason to weigh one measured thing by another.
    if (roles.amount && !amount_given &&
        is_one_of(table[*roles.amount].name, {"weight", "share"})) {
      refuse("{}: {} may hold observations or weights: pass {} or {}", table.name(),
             table.describe(*roles.amount), table.spell(option::column),
             table.spell(option::weights));
    }
    roles.value = roles.take(roles.numbers[0]);
  }
  if (!roles.value && roles.numbers.empty() && roles.words.size() == 1 && !roles.amount) {
    roles.value = roles.words[0];  // Reading it will name the first cell that is not a number.
  }
  if (!roles.value && roles.numbers.empty()) {
    refuse(
        "{} has no column of observations or outcomes; for bins, give their edges two columns "
        "and pass {}",
        table.name(), table.spell(option::edges, "LOWER,UPPER"));
  }
  if (!roles.value) {
    refuse(
        "{0} has {1} ({2}): name the observations with {3}, outcomes and their counts with {3} "
        "and {4}, or bins with {5} and {4}",
        table.name(), counted(std::ssize(roles.numbers), "numeric column"),
        table.list(roles.numbers), table.spell(option::column), table.spell(option::counts),
        table.spell(option::edges));
  }
  if (!layout.names_columns() && !(roles.numbers.empty() && roles.words.empty())) {
    table.options().note(fmt::format("{}: the data is {}{}; the other columns are not used",
                                     table.name(), table.describe(*roles.value),
                                     roles.amount ? " with " + table.describe(*roles.amount) : ""));
  }
}

/// Each row of histograms counts the outcomes in the header, or else 0, 1, 2, ...
data_sets from_rows(const histograms& rows) {
  data_sets made;
  made.source = rows.source;
  const std::int64_t bins = rows.bins();
  made.values = number_buffer(bins);
  bool open_last = false;
  for (std::int64_t bin = 0; bin < bins; ++bin) {
    const std::string label = rows.bin_name(bin);
    const auto open = bin + 1 == bins ? open_outcome(label) : std::nullopt;
    const auto outcome = parse_number(open.value_or(label));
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
  if (lines.empty() || index >= std::ssize(held)) return {};
  const std::int64_t position = held.data() + index - values.data();
  return lines[rows.empty() ? position : rows[position]];
}

data_sets read_data_sets(const std::string& path, const read_options& options, bool discrete) {
  if (options.layout.rows) return from_rows(read_histograms({path}, options, {}).front());
  const value_rule outcomes = discrete ? value_rule::natural : value_rule::finite;
  input_file file(path);
  if (is_npy(file)) return read_array_set(file, options, outcomes);
  table table(file, options);
  column_roles roles = assign_roles(table);
  choose_value(table, roles);
  return read_table_sets(table, roles, outcomes);
}

}  // namespace kullback::io
