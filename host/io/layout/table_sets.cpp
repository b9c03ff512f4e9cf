#include "host/io/layout/table_sets.hpp"

#include <algorithm>
#include <numeric>

#include "host/io/layout/paired_sets.hpp"
#include "host/io/refuse.hpp"

namespace kullback::io {
namespace {

class set_builder {
 public:
  set_builder(table& table, const table_reading& roles, outcome_kind kind)
      : table_(table),
        roles_(roles),
        kind_(kind),
        listed_(roles.value ? *roles.value : roles.upper.value_or(0)),
        banded_(roles.amount && !roles.binned && !has_pairs(roles) && !table[listed_].numeric &&
                table[listed_].has_bands) {
    const bool outcome = !roles.binned && !roles.limits && roles.layout != table_layout::density;
    const value_rule others = roles.binned || roles.limits ? value_rule::edge : value_rule::finite;
    table_request request;
    if (!banded_)
      request.numbers.push_back(
          {listed_, outcome ? rule_for(kind) : others, outcome && !roles.exposure, roles.limits});
    if (roles.amount) {
      const bool whole = roles.layout == table_layout::counts && table.shape().sample.for_models;
      // With one column of edges, the last edge has no count.
      request.numbers.push_back({*roles.amount, whole ? value_rule::count : value_rule::weight,
                                 false, roles.binned && !has_both_edges()});
    }
    if (has_both_edges())
      request.numbers.push_back({*roles.upper, value_rule::edge, false, roles.limits});
    if (roles.exposure) request.numbers.push_back({*roles.exposure, value_rule::finite});
    if (roles.group) request.categories.push_back(*roles.group);
    if (banded_) request.categories.push_back(listed_);
    if ((request.marks = roles.censored)) request.categories.push_back(*roles.censored);
    width_ = request.numbers.size();
    data_ = table.read(request);

    made_.source = table.name();
    made_.reading = account_of(table, roles);
    made_.lines = data_.lines;
    if (!roles.binned && !roles.limits && !table[listed_].name.empty())
      made_.value_name = table[listed_].name;
    if (roles.group) {
      made_.names = data_.categories[0].index.labels();
      if (!table[*roles.group].name.empty()) made_.group_name = table[*roles.group].name;
    }
  }

  data_sets build() {
    if (has_pairs(roles_) || has_censored_cells()) {
      make_pairs(table_, roles_, data_, order_by_group(), made_);
      return std::move(made_);
    }
    if (!roles_.amount && !roles_.group && data_.open_rows.empty()) {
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
      if (banded_) {
        made_.sets.push_back(
            make_banded(rows, &made_.values[first + group], &made_.amounts[first]));
        continue;
      }
      if (roles_.binned || roles_.layout == table_layout::density) {
        std::stable_sort(rows.begin(), rows.end(), [&](std::int64_t left, std::int64_t right) {
          return cell(left, 0) < cell(right, 0);
        });
      }
      double* values = &made_.values[first + (roles_.binned ? group : 0)];
      double* amounts = &made_.amounts[first];
      for (std::size_t index = 0; index < rows.size(); ++index) {
        values[index] = cell(rows[index], 0);
        if (roles_.amount) amounts[index] = cell(rows[index], 1);
      }
      if (roles_.amount && roles_.layout != table_layout::density) {
        const std::size_t size = rows.size() - std::isnan(amounts[rows.size() - 1]);
        label_list labels;
        // Counts that fall are not cumulative, as most show at once.
        if (table_.options().layout.cumulative || std::is_sorted(amounts, amounts + size))
          for (const double value : std::span(values, size))
            labels.push_back(fmt::to_string(value));
        undo_running_totals(table_, roles_, {amounts, size}, labels);
      }
      made_.sets.push_back(roles_.binned ? make_bins(rows, values, amounts)
                                         : make_points(rows, values, amounts));
    }
    return std::move(made_);
  }

 private:
  using row_list = std::span<const std::int64_t>;

  bool has_both_edges() const { return roles_.value && roles_.upper; }

  /// Counts that end in one open outcome, such as "10+", still have a histogram.
  bool has_censored_cells() const {
    const std::vector<open_row>& open = data_.open_rows;
    if (open.empty() || !table_.shape().sample.for_models) return false;
    if (kind_ == outcome_kind::measurements ||
        std::ranges::count(open, text::bound::at_least, &open_row::bound) < std::ssize(open))
      return true;
    std::vector<double> lowest(std::max<std::int64_t>(1, made_.names.size()), HUGE_VAL);
    for (const open_row& each : open)
      lowest[group_of(each.row)] = std::min(lowest[group_of(each.row)], cell(each.row, 0));
    for (std::int64_t row = 0; row < data_.rows; ++row) {
      const double value = cell(row, 0), least = lowest[group_of(row)];
      // In a tally, an overlap is more likely a subtotal.
      const bool overlaps = value > least || (value == least && !is_open(row));
      if (value != std::floor(value) || value < 0 || (overlaps && !roles_.amount)) return true;
    }
    return false;
  }

  bool is_open(std::int64_t row) const {
    return std::ranges::binary_search(data_.open_rows, row, {}, &open_row::row);
  }
  std::size_t group_of(std::int64_t row) const {
    return roles_.group ? data_.categories[0].of_row[row] : 0;
  }

  double cell(std::int64_t row, std::size_t slot) const {
    return data_.numbers[row * width_ + slot];
  }

  [[noreturn]] void refuse_row(std::int64_t row, std::optional<column_id> column,
                               std::string_view cause) const {
    table_.refuse_cell(data_.lines[row], column.value_or(listed_), cause);
  }

  /// Fills `rows` by a counting sort, and returns where each group starts.
  std::vector<std::int64_t> order_by_group() {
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
    if (roles_.amount && roles_.layout == table_layout::density)
      return kullback::density{{values, size}, {amounts, size}};
    const auto open = std::ranges::find_if(rows, [&](std::int64_t row) { return is_open(row); });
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

  /// Bins from their labels. The amounts are in the labels' order, and end in that of the bins.
  data_set place_bands(const label_list& labels, double* edges, double* amounts) {
    const std::string place = fmt::format("{}, {}", table_.name(), table_.describe(listed_));
    const band_edges found = edges_of({place, labels.strings<std::string_view>()});
    const std::vector<double> listed(amounts, amounts + labels.size());
    std::copy(found.edges.begin(), found.edges.end(), edges);
    for (std::size_t bin = 0; bin < listed.size(); ++bin) {
      amounts[bin] = listed[found.order[bin]];
      if (roles_.layout == table_layout::density) amounts[bin] *= edges[bin + 1] - edges[bin];
    }
    if (found.inclusive && made_.sets.empty()) {
      made_.reading +=
          fmt::format("; inclusive limits, so the edges are {}, {}, …", edges[0], edges[1]);
    }
    return bins{{edges, listed.size() + 1}, {amounts, listed.size()}};
  }

  data_set make_banded(row_list rows, double* edges, double* amounts) {
    const category_column& bands = data_.categories.back();
    label_list labels;
    for (const std::int64_t row : rows) {
      amounts[labels.size()] = cell(row, 0);
      labels.push_back(bands.index.labels()[bands.of_row[row]]);
    }
    undo_running_totals(table_, roles_, {amounts, rows.size()}, labels);
    return place_bands(labels, edges, amounts);
  }

  /// Adds the edge that the rows do not list, and returns the number of bins.
  std::size_t close_edges(row_list rows, double* edges, const double* amounts) const {
    const std::size_t size = rows.size();
    if (has_both_edges()) {
      edges[size] = cell(rows.back(), 2);
    } else if (roles_.upper) {
      std::copy_backward(edges, edges + size, edges + size + 1);
      edges[0] = -HUGE_VAL;
    } else if (size > 1 && std::isnan(amounts[size - 1])) {
      return size - 1;
    } else if (size > 1 && roles_.equal_widths) {
      const double width = edges[size - 1] - edges[size - 2];
      const bool even = std::abs(width - (edges[1] - edges[0])) < 0.01 * width;
      edges[size] = even ? edges[size - 1] + width : HUGE_VAL;
    } else {
      refuse_row(rows.back(), roles_.amount,
                 "one column of edges needs a last row with the upper edge and no count; for lower "
                 "edges alone, pass " +
                     table_.spell(option::edges, table_.argument(listed_) + ",none"));
    }
    return size;
  }

  data_set make_bins(row_list rows, double* edges, double* amounts) {
    if (has_both_edges() && rows.size() > 1 && cell(rows[0], 2) < edges[1]) {
      label_list limits;
      for (const std::int64_t row : rows) {
        limits.push_back(cell(row, 0) == cell(row, 2)
                             ? fmt::to_string(cell(row, 0))
                             : fmt::format("{} to {}", cell(row, 0), cell(row, 2)));
      }
      return place_bands(limits, edges, amounts);
    }
    const std::size_t size = close_edges(rows, edges, amounts);
    for (std::size_t bin = 0; bin < size; ++bin) {
      const double upper = has_both_edges() ? cell(rows[bin], 2) : edges[bin + 1];
      if (std::isnan(amounts[bin])) refuse_row(rows[bin], roles_.amount, "the value is missing");
      if (upper <= edges[bin]) {
        refuse_row(rows[bin], roles_.value,
                   fmt::format("the bin from {} to {} has no width", edges[bin], upper));
      }
      if (upper != edges[bin + 1]) {
        refuse_row(rows[bin + 1], roles_.value,
                   fmt::format(
                       "this bin starts at {}, but the one below ends at {}: list empty "
                       "bins too{}; for the limits of censored observations, pass {}",
                       edges[bin + 1], upper,
                       roles_.group ? "" : ", and name any groups with " + table_.spell(option::by),
                       table_.spell(option::censored, "LOWER,UPPER")));
      }
      if (roles_.layout == table_layout::density) amounts[bin] *= upper - edges[bin];
    }
    return bins{{edges, size + 1}, {amounts, size}};
  }

  table& table_;
  const table_reading& roles_;
  outcome_kind kind_;
  column_id listed_;  ///< The values, or the first column of edges.
  bool banded_;
  std::size_t width_ = 0;
  table_data data_;
  data_sets made_;
};

}  // namespace

data_sets read_table_sets(table& table, const table_reading& roles, outcome_kind kind) {
  return set_builder(table, roles, kind).build();
}

}  // namespace kullback::io
