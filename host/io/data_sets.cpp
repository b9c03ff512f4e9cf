#include "host/io/data_sets.hpp"

#include <algorithm>
#include <numeric>

#include "host/io/histograms.hpp"
#include "host/io/npy.hpp"
#include "host/io/refuse.hpp"

namespace kullback::io {
namespace {

using enum column_roles::amount_kind;

value_rule amount_rule(column_roles::amount_kind kind) {
  return kind == count ? value_rule::count : value_rule::weight;
}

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
      refuse("{}: {} may hold observations or weights: pass --column or --weights", table.name(),
             table.describe(*roles.amount));
    }
    roles.value = roles.take(roles.numbers[0]);
  }
  if (!roles.value && roles.numbers.empty() && roles.words.size() == 1 && !roles.amount) {
    roles.value = roles.words[0];  // Reading it will name the first cell that is not a number.
  }
  if (!roles.value && roles.numbers.empty()) {
    refuse(
        "{} has no column of observations or outcomes; for bins, give their edges two columns "
        "and pass --edges LOWER,UPPER",
        table.name());
  }
  if (!roles.value) {
    refuse(
        "{} has {} ({}): name the observations with --column, outcomes and their counts with "
        "--column and --counts, or bins with --edges and --counts",
        table.name(), counted(std::ssize(roles.numbers), "numeric column"),
        table.list(roles.numbers));
  }
  if (!layout.names_columns() && !(roles.numbers.empty() && roles.words.empty())) {
    table.options().note(fmt::format("{}: the data is {}{}; the other columns are not used",
                                     table.name(), table.describe(*roles.value),
                                     roles.amount ? " with " + table.describe(*roles.amount) : ""));
  }
}

/// Turns a table's rows into data sets.
class set_builder {
 public:
  set_builder(table& table, const column_roles& roles, value_rule outcomes)
      : table_(table),
        roles_(roles),
        width_(1 + roles.amount.has_value() + roles.upper.has_value()) {
    const bool outcome = !roles.binned && !(roles.amount && roles.kind == density);
    const value_rule others = roles.binned ? value_rule::edge : value_rule::finite;
    const column_id value = roles.value.value_or(0);
    table_request request{{{value, outcome ? outcomes : others, outcome}}};
    if (roles.amount) {
      // With one column of edges, the last edge has no count.
      request.numbers.push_back(
          {*roles.amount, amount_rule(roles.kind), false, roles.binned && !roles.upper});
    }
    if (roles.upper) request.numbers.push_back({*roles.upper, value_rule::edge});
    if (roles.group) request.categories.push_back(*roles.group);
    data_ = table.read(request);

    made_.source = table.name();
    made_.lines = data_.lines;
    if (!roles.binned && !table[value].name.empty()) made_.value_name = table[value].name;
    if (roles.group) {
      made_.names = data_.categories[0].index.labels();
      if (!table[*roles.group].name.empty()) made_.group_name = table[*roles.group].name;
    }
  }

  data_sets build() {
    if (width_ == 1 && !roles_.group && data_.open_rows.empty()) {
      made_.values = std::move(data_.numbers);
      made_.sets.emplace_back(observations{made_.values.span()});
      return std::move(made_);
    }
    const std::vector<std::int64_t> starts = order_by_group();
    const std::size_t groups = starts.size() - 1;
    // Sized once, since the sets are views.
    made_.values = number_buffer(data_.rows + groups);
    made_.amounts = number_buffer(data_.rows);
    for (std::size_t group = 0; group < groups; ++group) {
      const auto first = static_cast<std::size_t>(starts[group]);
      const auto rows = std::span(made_.rows).subspan(first, starts[group + 1] - first);
      if (roles_.binned || roles_.kind == density) {
        std::stable_sort(rows.begin(), rows.end(), [&](std::int64_t left, std::int64_t right) {
          return cell(left, 0) < cell(right, 0);
        });
      }
      double* values = &made_.values[first + (roles_.upper ? group : 0)];
      double* amounts = &made_.amounts[first];
      for (std::size_t index = 0; index < rows.size(); ++index) {
        values[index] = cell(rows[index], 0);
        if (roles_.amount) amounts[index] = cell(rows[index], 1);
      }
      made_.sets.push_back(roles_.binned ? make_bins(rows, values, amounts)
                                         : make_points(rows, values, amounts));
    }
    return std::move(made_);
  }

 private:
  using row_list = std::span<const std::int64_t>;

  double cell(std::int64_t row, std::size_t slot) const {
    return data_.numbers[row * width_ + slot];
  }

  [[noreturn]] void refuse_row(std::int64_t row, std::optional<column_id> column,
                               std::string_view cause) const {
    refuse("{}, line {}, {}: {}", table_.name(), data_.lines[row],
           table_.describe(column.value_or(0)), cause);
  }

  /// Fills `rows` by a counting sort, and returns where each group starts.
  std::vector<std::int64_t> order_by_group() {
    const auto group_of = [&](std::int64_t row) -> std::size_t {
      return roles_.group ? data_.categories[0].of_row[row] : 0;
    };
    std::vector<std::int64_t> starts(std::max<std::int64_t>(1, made_.names.size()) + 1);
    for (std::int64_t row = 0; row < data_.rows; ++row) ++starts[group_of(row) + 1];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    std::vector<std::int64_t> next = starts;
    made_.rows.resize(data_.rows);
    for (std::int64_t row = 0; row < data_.rows; ++row) made_.rows[next[group_of(row)]++] = row;
    return starts;
  }

  data_set make_points(row_list rows, const double* values, double* amounts) const {
    const std::size_t size = rows.size();
    if (roles_.amount && roles_.kind == density)
      return kullback::density{{values, size}, {amounts, size}};
    const auto is_open = [&](std::int64_t row) {
      return std::binary_search(data_.open_rows.begin(), data_.open_rows.end(), row);
    };
    const auto open = std::find_if(rows.begin(), rows.end(), is_open);
    if (open == rows.end() && !roles_.amount) return observations{{values, size}};
    for (std::size_t index = 0; open != rows.end() && index < size; ++index) {
      const double least = cell(*open, 0);
      if (is_open(rows[index]) ? values[index] != least : values[index] >= least) {
        refuse_row(rows[index], roles_.value,
                   fmt::format("the outcome {} overlaps {}+ at line {}", values[index], least,
                               data_.lines[*open]));
      }
    }
    if (!roles_.amount) std::fill_n(amounts, size, 1);
    return counts{{values, size}, {amounts, size}, open != rows.end()};
  }

  data_set make_bins(row_list rows, double* edges, double* amounts) const {
    const std::size_t size = rows.size() - (roles_.upper ? 0 : 1);
    if (roles_.upper) {
      edges[size] = cell(rows.back(), 2);
    } else if (size == 0 || !std::isnan(amounts[size])) {
      refuse_row(rows.back(), roles_.amount,
                 "one column of edges needs a last row with the upper edge and no count");
    }
    for (std::size_t bin = 0; bin < size; ++bin) {
      const double upper = roles_.upper ? cell(rows[bin], 2) : edges[bin + 1];
      if (std::isnan(amounts[bin])) refuse_row(rows[bin], roles_.amount, "the value is missing");
      if (upper <= edges[bin]) {
        refuse_row(rows[bin], roles_.value,
                   fmt::format("the bin from {} to {} has no width", edges[bin], upper));
      }
      if (upper != edges[bin + 1]) {
        refuse_row(rows[bin + 1], roles_.value,
                   fmt::format("this bin starts at {}, but the one below ends at {}: list empty "
                               "bins too{}",
                               edges[bin + 1], upper,
                               roles_.group ? "" : ", and name any groups with --by"));
      }
      if (roles_.kind == density) amounts[bin] *= upper - edges[bin];
    }
    return bins{{edges, size + 1}, {amounts, size}};
  }

  table& table_;
  const column_roles& roles_;
  std::size_t width_;
  table_data data_;
  data_sets made_;
};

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

data_sets read_data_sets(table& table, const column_roles& roles, value_rule outcomes) {
  return set_builder(table, roles, outcomes).build();
}

data_sets read_array_data_set(input_file& file, const layout_options& layout, value_rule outcomes) {
  data_sets made;
  made.source = file.name();
  if (!layout.by.empty() || !layout.edges.empty()) {
    refuse("{}: --by and --edges need a text table; --rows takes each row as counts", made.source);
  }
  made.array = read_npy(file);
  if (made.array.rows() > 1) made.array = made.array.transposed();
  if (made.array.rows() > 1 && layout.column.empty()) {
    refuse(
        "{} has {} columns: number the observations or outcomes with --column, or pass --rows if "
        "each row holds counts",
        made.source, made.array.rows());
  }
  const auto column = [&](const std::string& wanted, value_rule rule, number_buffer& copy) {
    const double number = parse_number(wanted).value_or(0);
    if (number < 1 || number > static_cast<double>(made.array.rows()) ||
        number != std::floor(number)) {
      refuse("{} has no column {}; they are numbered from 1 to {}", made.source, quote(wanted),
             made.array.rows());
    }
    const auto stored = made.array.view(std::lround(number) - 1, 1, made.converted).row(0);
    const bool in_place = made.array.rows() == 1;
    if (!in_place) copy = number_buffer(stored.size);
    for (std::int64_t row = 0; row < stored.size; ++row) {
      if (const std::string_view fault = objection(rule, stored[row]); !fault.empty()) {
        refuse("{}, index {}, column {}: {} {}", made.source, row, number, stored[row], fault);
      }
      if (!in_place) copy[row] = stored[row];
    }
    return std::span(in_place ? stored.data : copy.data(), stored.size);
  };
  const std::string amount =
      (layout.counts == "none" ? "" : layout.counts) + layout.weights + layout.density;
  const std::string value = layout.column.empty() ? "1" : layout.column;
  if (amount == value)
    refuse("{}: pass --rows to take one column as counts of 0, 1, 2, …", made.source);
  const auto values =
      column(value, layout.density.empty() ? outcomes : value_rule::finite, made.values);
  if (amount.empty()) {
    made.sets.emplace_back(observations{values});
    return made;
  }
  const auto amounts =
      column(amount, amount_rule(amount == layout.counts ? count : weight), made.amounts);
  made.sets.push_back(layout.density.empty() ? data_set(counts{values, amounts})
                                             : data_set(kullback::density{values, amounts}));
  return made;
}

data_sets read_data_sets(const std::string& path, const read_options& options, bool discrete) {
  if (options.layout.rows) return from_rows(read_histograms({path}, options, {}).front());
  const value_rule outcomes = discrete ? value_rule::natural : value_rule::finite;
  input_file file(path);
  if (is_npy(file)) return read_array_data_set(file, options.layout, outcomes);
  table table(file, options);
  column_roles roles = assign_roles(table);
  choose_value(table, roles);
  return read_data_sets(table, roles, outcomes);
}

}  // namespace kullback::io
