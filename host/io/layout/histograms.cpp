#include "host/io/layout/histograms.hpp"

#include <algorithm>
#include <numeric>

#include "host/io/layout/align.hpp"
#include "host/io/layout/array_set.hpp"
#include "host/io/layout/binning.hpp"
#include "host/io/layout/entries.hpp"
#include "host/io/layout/matrix_market.hpp"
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
  bool is_table = false;
};

/// One row of the table for each category, or for each group and category.
histograms read_tallies(table& table, const table_reading& roles, value_rule rule,
                        bool repeats_add) {
  table_request request;
  if (roles.amount) request.numbers.push_back({*roles.amount, rule});
  if (roles.value) request.categories.push_back(*roles.value);
  if (roles.group) request.categories.push_back(*roles.group);
  table_data data = table.read(request);

  histograms made;
  made.source = table.name();
  made.reading = account_of(table, roles);
  if (!roles.value) {
    if (rule != value_rule::logit && table.options().layout.cumulative == true) {
      label_list places;
      while (places.size() < data.rows) places.push_back(std::to_string(places.size()));
      made.cumulative = undo_running_totals(table, roles, data.numbers.span(), places);
    }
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
  const auto entry_at = [&](std::int64_t row) {
    return matrix_entry{roles.group ? data.categories.back().of_row[row] : 0,
                        data.categories.front().of_row[row], roles.amount ? data.numbers[row] : 1};
  };
  std::int64_t repeats = 0;
  const auto add_repeat = [&](std::int64_t row) {
    ++repeats;
    if (!roles.amount || repeats_add) return;
    refuse(
        "{}, line {}, {}: {} comes again: name any groups with {}, or pass {} to add up its "
        "rows; if the numbers are observations, pass {} or {}",
        made.source, data.lines[row], table.describe(*roles.value),
        quote(made.labels[entry_at(row).bin]), table.spell(option::by),
        table.spell(option::counts, *roles.amount), table.spell(option::column, *roles.amount),
        table.spell(option::by, *roles.value));
  };
  if (rule != value_rule::logit && table.options().layout.cumulative != true &&
      stays_sparse(rows, bins, data.rows)) {
    std::vector<matrix_entry> entries(data.rows);
    for (std::int64_t row = 0; row < data.rows; ++row) entries[row] = entry_at(row);
    const std::vector<bool> repeated = repeated_cells(entries, rows, bins);
    for (std::int64_t row = 0; row < data.rows; ++row) {
      if (repeated[row]) add_repeat(row);
    }
    made.weights = {entries, rows, bins};
  } else {
    number_buffer weights = dense_histograms(made.source, rows, bins, rule == value_rule::logit);
    std::vector<bool> seen(rows * bins);
    for (std::int64_t row = 0; row < data.rows; ++row) {
      const matrix_entry entry = entry_at(row);
      const std::int64_t cell = entry.row * bins + entry.bin;
      if (seen[cell]) add_repeat(row);
      weights[cell] = (seen[cell] ? weights[cell] : 0) + entry.value;
      seen[cell] = true;
    }
    if (roles.amount && rule != value_rule::logit)
      made.cumulative = undo_running_totals(table, roles, weights.span(), made.labels);
    made.weights = {std::move(weights), rows, bins};
  }
  if (!roles.amount) {
    made.binning = "observations counted by label";
    made.header = table[*roles.value].name;
    made.header_in_doubt = table.shape().header_in_doubt;
  } else if (repeats > 0) {
    table.options().note(fmt::format("{}: added up rows with the same label ({} in all)",
                                     made.source, counted(repeats, "repeat")));
  }
  return made;
}

histograms from_bins(const data_sets& groups) {
  histograms made;
  made.source = groups.source;
  made.reading = groups.reading;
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

file_content read_table(table& table, const histogram_options& wanted) {
  const layout_options& layout = table.options().layout;
  const value_rule rule = wanted.logits ? value_rule::logit : value_rule::weight;
  table_reading roles = choose_reading(table, wanted.logits);
  if (roles.layout >= table_layout::rows) return {read_wide_table(table, roles, rule)};

  const bool one_measure = roles.value && !roles.group && layout.counts.empty();
  if (wanted.bins && roles.amount && one_measure &&
      table[*roles.amount].meaning != column_meaning::count) {
    roles = {.layout = table_layout::observations, .value = roles.amount};
  }
  if (wanted.logits && !roles.amount && layout.column.empty() && table[*roles.value].numeric)
    roles = {.layout = table_layout::weights, .amount = roles.value};
  if (!roles.amount) {
    if (!table[*roles.value].numeric) return {read_tallies(table, roles, rule, true)};
    data_sets samples = read_table_sets(table, roles);
    if (layout.column.empty() && !wanted.bins) refuse_probabilities(samples, table.options());
    return {{}, std::move(samples)};
  }
  if (roles.binned) return {from_bins(read_table_sets(table, roles))};
  if (roles.layout == table_layout::density) {
    refuse("{}: {} is a curve, not a histogram; pass {} to take its heights as weights",
           table.name(), table.describe(*roles.amount), table.spell(option::counts, *roles.amount));
  }
  const bool called_counts = table[*roles.amount].meaning == column_meaning::count;
  if (!called_counts && one_measure && table.shape().has_header) {
    table.options().note(fmt::format("{}: {} is taken as counts; if it holds observations, pass {}",
                                     table.name(), table.describe(*roles.amount),
                                     table.spell(option::column, *roles.amount)));
  }
  // A label that repeats beside an unused column of text may belong to another group.
  const bool other_text =
      std::any_of(roles.unused.begin(), roles.unused.end(),
                  [&](const unused_column& each) { return each.reason == "text"; });
  const bool repeats_add =
      !wanted.logits && (!layout.counts.empty() || (called_counts && !other_text));
  return {read_tallies(table, roles, rule, repeats_add)};
}

/// Lists of labels that belong together have the same header, or none.
void check_headers(const histograms& p, const histograms& q, const read_options& options) {
  const std::string& word = p.header;
  if (!p.header_in_doubt || q.binning.empty() || folded(word) == folded(q.header)) return;
  bool is_label = q.header.empty();
  for (std::int64_t bin = 0; bin < q.labels.size(); ++bin) is_label |= q.labels[bin] == word;
  // Where many labels occur just once, so may the first.
  const std::vector<double> counts = p.weights.row(0);
  const auto once = static_cast<double>(std::count(counts.begin(), counts.end(), 1.0));
  if (!is_label && 10 * once < std::accumulate(counts.begin(), counts.end(), 0.0)) return;
  refuse(
      "{}: {} may be a header or the first label, as {} does not begin with it: pass {} or {}, "
      "or give both files one header",
      p.source, quote(word), q.source, options.spell(option::header),
      options.spell(option::no_header));
}

void check_overlap(const histograms& rows, const read_options& options) try {
  if (options.text.totals == totals_rule::keep || rows.cumulative || !rows.edges.empty() ||
      !rows.binning.empty() || rows.labels.size() > 1000)
    return;
  check_bands({rows.source, rows.labels.strings<std::string_view>()});
} catch (const invalid_input& error) {
  refuse("{}: leave one out with {} or {}, or pass {} if they are only labels", error.what(),
         options.spell(option::skip_lines), options.spell(option::ignore),
         options.spell(option::totals, "keep"));
}

void list_first_bins(histograms& rows) {
  for (std::int64_t bin = 0; !rows.labels_from_header && bin < rows.labels.size() && bin < 4;
       ++bin) {
    rows.reading += bin == 0 ? "; the bins " : ", ";
    rows.reading += bin == 3 && rows.bins() > 4 ? "…" : quote(rows.labels[bin]);
  }
}

histograms read_array(input_file& file, const read_options& options) {
  histograms made;
  made.source = file.name();
  made.weights = read_npy(file);
  const bool by_column = options.layout.transpose && made.rows() > 1;
  if (by_column && !made.weights.row_axes.empty()) {
    refuse("{} has {} axes, but {} takes two: save it with its bins along the last", made.source,
           made.weights.row_axes.size() + 1, options.spell(option::transpose));
  }
  made.reading = by_column ? "a histogram in each column" : "a histogram in each row";
  if (!by_column && made.bins() == 1)
    options.note(made.source + ": its one column is taken as one histogram");
  if (by_column || made.bins() == 1) made.weights = made.weights.transposed();
  return made;
}

/// Beside a table they are meant for that one, but without any they would go unheeded.
void refuse_table_options(const histograms& rows, const read_options& options) {
  const layout_options& layout = options.layout;
  for (const auto& [is_given, which] :
       {std::pair(!layout.counts.empty(), option::counts),
        std::pair(!layout.by.empty(), option::by), std::pair(!layout.edges.empty(), option::edges),
        std::pair(!layout.ignored.empty(), option::ignore),
        std::pair(!layout.names.empty() && layout.names != "none", option::names),
        std::pair(layout.cumulative == true, option::cumulative)}) {
    if (is_given) {
      refuse("{} is read as {}, and {} needs a text table", rows.source, rows.reading,
             options.spell(which));
    }
  }
}

file_content read_file(const std::string& path, const read_options& options,
                       const histogram_options& wanted) {
  input_file file(path);
  if (is_matrix_market(file))
    return {
        read_matrix_market(file, options, wanted.logits ? value_rule::logit : value_rule::weight)};
  if (!is_npy(file)) {
    table table(file, options);
    file_content content = read_table(table, wanted);
    check_overlap(content.rows, options);
    content.is_table = true;
    return content;
  }
  const layout_options& layout = options.layout;
  if (wanted.bins || (!layout.column.empty() && (layout.counts.empty() || layout.counts == "none")))
    return {{}, read_array_set(file, options, value_rule::finite)};
  return {read_array(file, options)};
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
    histogram_options own = wanted;
    own.logits = files.empty() ? wanted.logits.p : wanted.logits.q;
    const file_content& file = files.emplace_back(read_file(path, options, own));
    if (file.samples) samples.push_back(&*file.samples);
  }
  if (samples.empty() && std::ranges::none_of(files, &file_content::is_table))
    refuse_table_options(files.front().rows, options);
  if (samples.empty() && wanted.bins)
    refuse("{} is for observations, but these are histograms", options.spell(option::bins));

  std::vector<histograms> all;
  if (samples.size() == files.size()) {
    all = bin_together(samples, wanted);
  } else {
    for (file_content& file : files) all.push_back(std::move(file.rows));
    for (std::size_t side = 0; side < files.size(); ++side) {
      if (const auto& sample = files[side].samples)
        all[side] = bin_like(*sample, all[1 - side], options);
    }
  }
  for (histograms& file : all) list_first_bins(file);
  if (all.size() < 2) return all;
  check_headers(all[0], all[1], options);
  check_headers(all[1], all[0], options);
  align_bins(all[0], all[1], wanted, options);
  return all;
}

}  // namespace kullback::io
