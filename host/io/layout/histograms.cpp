#include "host/io/layout/histograms.hpp"

#include <algorithm>

#include "host/io/layout/align.hpp"
#include "host/io/layout/array_set.hpp"
#include "host/io/layout/binning.hpp"
#include "host/io/layout/table_sets.hpp"
#include "host/io/layout/wide_table.hpp"
#include "host/io/npy/npy.hpp"
#include "host/io/refuse.hpp"

namespace kullback::io {
namespace {

std::string layout_advice(const table& table) {
  return fmt::format(
      "name the categories with {} and any groups with {}, or pass {} if each row is a histogram",
      table.spell(option::column), table.spell(option::by), table.spell(option::rows));
}

/// Histograms, or observations that wait for the bins that both files will share.
struct file_content {
  histograms rows;
  std::optional<data_sets> samples = {};
};

/// One row of the table for each category, or for each group and category.
histograms read_tallies(table& table, const column_roles& roles, value_rule rule,
                        bool repeats_add) {
  table_request request;
  if (roles.amount) request.numbers.push_back({*roles.amount, rule});
  if (roles.value) request.categories.push_back(*roles.value);
  if (roles.group) request.categories.push_back(*roles.group);
  table_data data = table.read(request);

  histograms made;
  made.source = table.name();
  if (!roles.value) {
    made.weights = {std::move(data.numbers), 1, data.rows};
    return made;
  }
  made.labels = data.categories.front().index.labels();
  if (roles.group) made.names = data.categories.back().index.labels();
  const std::int64_t rows = std::max<std::int64_t>(1, made.names.size()), bins = made.labels.size();
  if (roles.group && table.options().layout.by.empty() && rows > 1 && rows == data.rows) {
    refuse("{}: no value of {} comes twice, so it is unlikely to name groups: {}", made.source,
           table.describe(*roles.group), layout_advice(table));
  }
  number_buffer weights = dense_histograms(made.source, rows, bins, rule == value_rule::logit);
  std::vector<bool> seen(weights.size());
  std::int64_t repeats = 0;
  for (std::int64_t row = 0; row < data.rows; ++row) {
    const std::int64_t bin = data.categories.front().of_row[row];
    const std::int64_t cell = bin + (roles.group ? data.categories.back().of_row[row] * bins : 0);
    if (seen[cell] && roles.amount && !repeats_add) {
      refuse(
          "{}, line {}, {}: {} comes again: name any groups with {}, or pass {} to add up its "
          "rows; if the numbers are observations, pass {} or {}",
          made.source, data.lines[row], table.describe(*roles.value), quote(made.labels[bin]),
          table.spell(option::by), table.spell(option::counts, *roles.amount),
          table.spell(option::column, *roles.amount), table.spell(option::by, *roles.value));
    }
    repeats += seen[cell];
    weights[cell] = (seen[cell] ? weights[cell] : 0) + (roles.amount ? data.numbers[row] : 1);
    seen[cell] = true;
  }
  if (!roles.amount) {
    made.binning = "observations counted by label";
  } else if (repeats > 0) {
    table.options().note(fmt::format("{}: added up rows with the same label ({} in all)",
                                     made.source, counted(repeats, "repeat")));
  }
  made.weights = {std::move(weights), rows, bins};
  return made;
}

histograms from_bins(const data_sets& groups) {
  histograms made;
  made.source = groups.source;
  made.names = groups.names;
  const auto edges = std::get<bins>(groups.sets.front()).edges;
  set_edges(made, {edges.begin(), edges.end()});
  const std::int64_t rows = std::ssize(groups.sets), width = made.labels.size();
  number_buffer weights;
  for (std::int64_t row = 0; row < rows; ++row) {
    const bins& group = std::get<bins>(groups.sets[row]);
    if (!std::equal(edges.begin(), edges.end(), group.edges.begin(), group.edges.end())) {
      refuse("{}: bin edges differ between {} and {}", made.source, quote(made.names[0]),
             quote(made.names[row]));
    }
    std::copy_n(group.counts.begin(), width, weights.append(width));
  }
  made.weights = {std::move(weights), rows, width};
  return made;
}

/// Whether a table without options has one histogram in each row.
bool is_wide(const table& table, const column_roles& roles) {
  if (!roles.amount) return roles.numbers.size() > 1;
  // Among many bins, one may just happen to be called "n".
  return !roles.value && roles.numbers.size() > 2 && table[*roles.amount].name.size() == 1;
}

/// Gives the remaining columns of a label-and-count or a long table their parts.
void choose_labels(const table& table, column_roles& roles) {
  std::vector<column_id> others(roles.numbers.size() + roles.words.size());
  std::merge(roles.numbers.begin(), roles.numbers.end(), roles.words.begin(), roles.words.end(),
             others.begin());
  const layout_options& layout = table.options().layout;
  const bool may_group = !roles.group && layout.column.empty() && layout.edges.empty();
  const std::size_t parts = !roles.value + may_group;
  if (parts == 0) return;
  const bool counts_first =
      roles.value.value_or(others.empty() ? 0 : others.front()) > roles.amount;
  if (counts_first) {
    // The counts come first, as from `uniq -c`. The category is still their neighbour.
    std::reverse(others.begin(), others.end());
  }
  while (!counts_first && !others.empty() && others.back() > roles.amount &&
         !table[others.back()].numeric) {
    table.options().note(
        fmt::format("{}: {} is not used", table.name(), table.describe(others.back())));
    others.pop_back();
  }
  const bool is_measured =
      roles.value && !others.empty() && table[others[0]].numeric && others[0] > roles.value;
  if (others.size() > parts || is_measured || (others.empty() && !roles.value && roles.group)) {
    refuse("{}: the columns do not show the layout: {}", table.name(), layout_advice(table));
  }
  if (!roles.value && !others.empty()) {
    roles.value = roles.take(others.back());
    others.pop_back();
  }
  if (!others.empty() && roles.value) {
    roles.group = roles.take(others.back());
    table.options().note(fmt::format("{}: one histogram for each value of {}, over {}",
                                     table.name(), table.describe(others.back()),
                                     table.describe(*roles.value)));
  }
}

file_content read_table(table& table, const histogram_options& wanted) {
  const layout_options& layout = table.options().layout;
  const value_rule rule = wanted.logits ? value_rule::logit : value_rule::weight;
  if (layout.rows || !layout.names.empty()) return {read_wide_table(table, rule)};
  column_roles roles = assign_roles(table);
  if (!layout.names_columns() && is_wide(table, roles)) return {read_wide_table(table, rule)};

  const bool called_counts = roles.amount.has_value();
  if (!roles.amount && !roles.value) {
    if (roles.numbers.size() > 1 || (roles.numbers.empty() && roles.words.size() != 1)) {
      refuse("{}: name the observations with {}, and any counts with {}", table.name(),
             table.spell(option::column), table.spell(option::counts));
    }
    const bool labelled = !roles.numbers.empty() && !wanted.bins &&
                          std::any_of(roles.words.begin(), roles.words.end(),
                                      [&](column_id column) { return !table[column].gaps; });
    const column_id column = roles.take(roles.numbers.empty() ? roles.words[0] : roles.numbers[0]);
    ((labelled && layout.counts.empty()) || wanted.logits ? roles.amount : roles.value) = column;
    if (roles.amount && labelled && table.shape().has_header) {
      table.options().note(
          fmt::format("{}: {} is taken as counts; if it holds observations, pass {}", table.name(),
                      table.describe(column), table.spell(option::column, column)));
    }
  }
  if (!roles.amount) {
    if (!table[*roles.value].numeric) return {read_tallies(table, roles, rule, true)};
    data_sets samples = read_table_sets(table, roles, value_rule::finite);
    if (layout.column.empty() && !wanted.bins) refuse_probabilities(samples, table.options());
    return {{}, std::move(samples)};
  }
  choose_labels(table, roles);
  if (roles.binned) {
    if (roles.kind == column_roles::amount_kind::count)
      roles.kind = column_roles::amount_kind::weight;
    return {from_bins(read_table_sets(table, roles, value_rule::edge))};
  }
  if (roles.kind == column_roles::amount_kind::density) {
    refuse("{}: {} is a curve, not a histogram; pass {} to take its heights as weights",
           table.name(), table.describe(*roles.amount), table.spell(option::counts, *roles.amount));
  }
  // A label that repeats beside an unused column of text may belong to another group.
  const bool repeats_add =
      called_counts && !wanted.logits && (roles.words.empty() || !layout.counts.empty());
  return {read_tallies(table, roles, rule, repeats_add)};
}

file_content read_file(const std::string& path, const read_options& options,
                       const histogram_options& wanted) {
  input_file file(path);
  if (!is_npy(file)) {
    table table(file, options);
    return read_table(table, wanted);
  }
  if (wanted.bins || (!options.layout.column.empty() && options.layout.counts.empty())) {
    return {{}, read_array_set(file, options, value_rule::finite)};
  }
  file_content content;
  content.rows.source = file.name();
  content.rows.weights = read_npy(file);
  if (content.rows.bins() == 1) {
    options.note(file.name() + ": its one column is taken as one histogram");
    content.rows.weights = content.rows.weights.transposed();
  }
  return content;
}

}  // namespace

std::vector<histograms> read_histograms(const std::vector<std::string>& paths,
                                        const read_options& options,
                                        const histogram_options& wanted) {
  if (std::count(paths.begin(), paths.end(), "-") > 1) refuse("only one input can be '-'");
  std::vector<file_content> files;
  std::vector<const data_sets*> samples;
  files.reserve(paths.size());
  for (const std::string& path : paths) {
    const file_content& file = files.emplace_back(read_file(path, options, wanted));
    if (file.samples) samples.push_back(&*file.samples);
  }
  if (samples.empty() && wanted.bins)
    refuse("{} is for observations, but these are histograms", options.spell(option::bins));

  std::vector<histograms> all;
  if (samples.size() == files.size()) {
    all = bin_together(samples, wanted.bins);
  } else {
    for (file_content& file : files) all.push_back(std::move(file.rows));
    for (std::size_t side = 0; side < files.size(); ++side) {
      if (const auto& sample = files[side].samples)
        all[side] = bin_like(*sample, all[1 - side], options);
    }
  }
  if (all.size() == 2) align_bins(all[0], all[1], wanted, options);
  return all;
}

}  // namespace kullback::io
