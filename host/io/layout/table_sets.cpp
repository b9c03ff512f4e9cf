#include "host/io/layout/table_sets.hpp"

#include <algorithm>
#include <numeric>

#include "host/io/refuse.hpp"

namespace kullback::io {
namespace {

using enum column_roles::amount_kind;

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
      request.numbers.push_back({*roles.amount,
                                 roles.kind == count ? value_rule::count : value_rule::weight,
                                 false, roles.binned && !roles.upper});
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
    table_.refuse_cell(data_.lines[row], column.value_or(0), cause);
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
        refuse_row(
            rows[bin + 1], roles_.value,
            fmt::format(
                "this bin starts at {}, but the one below ends at {}: list empty "
                "bins too{}",
                edges[bin + 1], upper,
                roles_.group ? "" : ", and name any groups with " + table_.spell(option::by)));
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

}  // namespace

data_sets read_table_sets(table& table, const column_roles& roles, value_rule outcomes) {
  return set_builder(table, roles, outcomes).build();
}

}  // namespace kullback::io
