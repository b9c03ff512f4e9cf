#include "host/io/layout/paired_sets.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "host/io/refuse.hpp"

namespace kullback::io {
namespace {

using text::bound;

std::string listed(std::span<const std::string_view> marks) {
  std::vector<std::string> shown;
  for (const std::string_view mark : marks.first(std::min<std::size_t>(marks.size(), 6)))
    shown.push_back(mark.empty() ? "blank" : quote(mark));
  return fmt::format("{}{}", fmt::join(shown, ", "), marks.size() > 6 ? ", …" : "");
}

/// What each mark says, by the option or else by the marks themselves.
std::vector<censoring> meanings_of(const table& table, column_id column, const table_data& data) {
  const category_column& found = data.categories.back();
  const auto marks = found.index.labels().strings<std::string_view>();
  const bool left = table.options().layout.left_censored;
  const option asked = left ? option::left_censored : option::censored;
  std::vector<censoring> meanings = censoring_of({table[column].name, marks});
  const std::optional<std::string_view> chosen = censoring_choice(table).mark;
  const auto is_chosen = [&](std::string_view mark) {
    const auto number = parse_number(mark);
    return chosen &&
           (folded(mark) == folded(*chosen) || (number && number == parse_number(*chosen)));
  };
  if (chosen && std::ranges::none_of(marks, is_chosen)) {
    refuse("{}: {} never holds {}, but {}", table.name(), table.describe(column), quote(*chosen),
           listed(marks));
  }
  // A blank is a mark only where one other is used.
  const auto gap = std::ranges::find_if(marks, [&](std::string_view mark) {
    return is_missing(mark) && !is_chosen(mark) && !is_one_of(mark, {"none"}) &&
           (!mark.empty() || marks.size() > 2);
  });
  if (gap != marks.end() && (chosen || meanings.empty())) {
    const auto row = std::ranges::find(found.of_row, gap - marks.begin()) - found.of_row.begin();
    table.refuse_cell(data.lines[row], column,
                      "the mark is missing: fill it in, or leave out this row with " +
                          table.spell(option::skip_lines, std::to_string(data.lines[row])));
  }
  if (chosen) {
    meanings.clear();
    for (const std::string_view mark : marks)
      meanings.push_back(is_chosen(mark) ? censoring::right : censoring::none);
  } else if (meanings.empty()) {
    refuse("{}: {} holds {}: name the mark of a censored row, as in {}", table.name(),
           table.describe(column), listed(marks),
           table.spell(asked, table.argument(column) + "=MARK"));
  }
  if (left) std::ranges::replace(meanings, censoring::right, censoring::left);
  return meanings;
}

/// Such as "; right-censored where it is '0'".
std::string account_of(const label_list& marks, std::span<const censoring> meanings) {
  std::string words;
  for (const censoring side : {censoring::right, censoring::left}) {
    std::vector<std::string_view> own;
    for (std::int64_t at = 0; at < marks.size(); ++at) {
      if (meanings[at] == side) own.push_back(marks[at]);
    }
    if (!own.empty())
      words += fmt::format("; {}-censored at the mark {}",
                           side == censoring::right ? "right" : "left", listed(own));
  }
  return words;
}

/// How each row's true value stands to its number, by its mark or a sign in its cell.
std::vector<bound> bounds_of(const table& table, const table_reading& roles, const table_data& data,
                             std::string& account) {
  std::vector<bound> bounds(data.rows, bound::exact);
  if (roles.censored) {
    const category_column& marks = data.categories.back();
    const std::vector<censoring> meanings = meanings_of(table, *roles.censored, data);
    account += account_of(marks.index.labels(), meanings);
    std::ranges::transform(marks.of_row, bounds.begin(), [&](std::uint32_t mark) {
      return meanings[mark] == censoring::right  ? bound::at_least
             : meanings[mark] == censoring::left ? bound::at_most
                                                 : bound::exact;
    });
  }
  for (const open_row& open : data.open_rows) bounds[open.row] = open.bound;
  return bounds;
}

/// An empty cell is an open end.
range limits_in(const table& table, const table_reading& roles, std::int64_t line, range cells) {
  if (std::isnan(cells.lower) && std::isnan(cells.upper)) {
    table.refuse_cell(line, roles.value.value_or(0),
                      "both limits are missing: fill one in, or leave out this row with " +
                          table.spell(option::skip_lines, std::to_string(line)));
  }
  return {std::isnan(cells.lower) ? -HUGE_VAL : cells.lower,
          std::isnan(cells.upper) ? HUGE_VAL : cells.upper};
}

/// `values` has a run as long as the exposures for each name.
void share_exposure(data_sets& made) {
  const std::size_t size = made.partners.size();
  for (std::size_t first = 0; first < made.values.size(); first += size)
    made.sets.emplace_back(exposed{made.values.span().subspan(first, size), made.partners.span()});
  if (made.sets.empty()) refuse("{} has no counts beside the exposures", made.source);
}

}  // namespace

void make_pairs(const table& table, const table_reading& roles, const table_data& data,
                std::span<const std::int64_t> starts, data_sets& made) {
  if (table.options().layout.cumulative == true)
    refuse("{}: censored or exposed data cannot be cumulative", table.name());
  const std::size_t width = data.numbers.size() / data.rows;
  const std::vector<bound> bounds = bounds_of(table, roles, data, made.reading);
  made.values = number_buffer(data.rows);
  made.partners = number_buffer(data.rows);
  if (roles.amount) made.amounts = number_buffer(data.rows);
  for (std::int64_t place = 0; place < data.rows; ++place) {
    const std::int64_t row = made.rows[place];
    const std::span<const double> cells = data.numbers.span().subspan(row * width, width);
    range pair{cells.front(), cells.back()};
    if (roles.limits) {
      pair = limits_in(table, roles, data.lines[row], pair);
    } else if (!roles.exposure) {
      pair = text::limits_of(bounds[row], cells.front());
    }
    made.values[place] = pair.lower;
    made.partners[place] = pair.upper;
    if (roles.amount) made.amounts[place] = cells[1];
  }
  for (std::size_t group = 0; group + 1 < starts.size(); ++group) {
    const auto own = [&](const number_buffer& all) {
      return all.size() == 0 ? all.span()
                             : all.span().subspan(starts[group], starts[group + 1] - starts[group]);
    };
    const std::span<const double> values = own(made.values), partners = own(made.partners),
                                  amounts = own(made.amounts);
    made.sets.push_back(roles.exposure ? data_set(exposed{values, partners, amounts})
                                       : data_set(censored{values, partners, amounts}));
  }
}

data_sets exposed_columns(table& table, const table_reading& roles) {
  data_sets made;
  made.source = table.name();
  made.reading = account_of(table, roles);
  made.group_name = "column";
  table_request request{.numbers = {{roles.exposure.value_or(0), value_rule::finite}}};
  for (const column_id column : roles.bins) {
    request.numbers.push_back({column, value_rule::natural});
    made.names.push_back(table[column].name.empty() ? std::to_string(column + 1)
                                                    : table[column].name);
  }
  const table_data data = table.read(request);
  const matrix_view<const double> cells{data.numbers.data(), data.rows, 1 + made.names.size()};
  made.lines = data.lines;
  made.partners = number_buffer(data.rows);
  made.values = number_buffer(data.rows * made.names.size());
  for (std::int64_t row = 0; row < data.rows; ++row) {
    made.partners[row] = cells(row, 0);
    for (std::int64_t set = 0; set < made.names.size(); ++set)
      made.values[set * data.rows + row] = cells(row, 1 + set);
  }
  share_exposure(made);
  return made;
}

data_sets exposed_rows(const histograms& rows, const read_options& options) {
  const std::string wanted = folded(options.layout.exposure);
  std::int64_t chosen = 0;
  while (chosen < rows.rows() && folded(rows.row_name(chosen)) != wanted) ++chosen;
  if (chosen == rows.rows()) {
    refuse("{} has no row {} for {}", rows.source, quote(options.layout.exposure),
           options.spell(option::exposure));
  }
  data_sets made;
  made.source = rows.source;
  made.reading = "a data set in each row, exposure in the row " + quote(rows.row_name(chosen));
  made.group_name = "row";
  made.partners = number_buffer(rows.bins());
  made.values = number_buffer((rows.rows() - 1) * rows.bins());
  const matrix_view<const double> cells = rows.weights.view(0, rows.rows(), made.converted);
  for (std::int64_t row = 0; row < rows.rows(); ++row) {
    double* own =
        row == chosen ? made.partners.data() : &made.values[made.names.size() * rows.bins()];
    for (std::int64_t column = 0; column < rows.bins(); ++column) own[column] = cells(row, column);
    if (row != chosen) made.names.push_back(rows.row_name(row));
  }
  share_exposure(made);
  return made;
}

}  // namespace kullback::io
