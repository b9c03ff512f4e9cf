#include "host/io/layout/roles.hpp"

#include <algorithm>

#include "host/io/refuse.hpp"

namespace kullback::io {
namespace {

using enum column_roles::amount_kind;

/// The one column among these with such a name, if there is just one.
std::optional<column_id> only(const table& table, const std::vector<column_id>& columns,
                              column_meaning meaning) {
  const auto means = [&](column_id column) { return table[column].meaning == meaning; };
  if (std::count_if(columns.begin(), columns.end(), means) != 1) return {};
  return *std::find_if(columns.begin(), columns.end(), means);
}

void apply_options(const table& table, column_roles& roles) {
  const layout_options& layout = table.options().layout;
  std::vector<column_id> chosen;
  const auto choose = [&](std::optional<column_id>& role, std::string_view wanted, option which) {
    const auto column = table.find(wanted, which);
    if (!column) return false;
    if (role)
      refuse("{} cannot be given with {}", table.spell(which),
             &role == &roles.value
                 ? table.spell(option::column)
                 : table.spell(option::counts) + " or " + table.spell(option::weights));
    if (std::find(chosen.begin(), chosen.end(), *column) != chosen.end()) {
      refuse("{}: {} is chosen for {} and for another option", table.name(),
             table.describe(*column), table.spell(which));
    }
    role = chosen.emplace_back(roles.take(*column));
    return true;
  };
  choose(roles.group, layout.by, option::by);
  choose(roles.value, layout.column, option::column);
  if (layout.counts != "none") choose(roles.amount, layout.counts, option::counts);
  if (choose(roles.amount, layout.weights, option::weights)) roles.kind = weight;
  if (choose(roles.amount, layout.density, option::density)) roles.kind = density;
  if (!layout.edges.empty()) roles.binned = choose(roles.value, layout.edges[0], option::edges);
  if (layout.edges.size() > 1) choose(roles.upper, layout.edges[1], option::edges);
}

void find_amount(const table& table, column_roles& roles) {
  const std::size_t others = roles.numbers.size() + roles.words.size() + roles.value.has_value();
  for (const auto& [meaning, kind] :
       {std::pair(column_meaning::count, count), std::pair(column_meaning::weight, weight),
        std::pair(column_meaning::density, density)}) {
    const auto column = only(table, roles.numbers, meaning);
    if (!column) continue;
    if (roles.value && !roles.binned) {
      // "weight" and "density" are as often things that were measured.
      if (kind != count) continue;
      refuse("{}: {} may count each value: pass {}, or {} if each row is one observation",
             table.name(), table.describe(*column), table.spell(option::counts, *column),
             table.spell(option::counts, "none"));
    }
    if (others == 1 && is_index(table, 0) && table[0].numeric && !table[0].running) {
      refuse(
          "{}: column 1 may number the rows or hold outcomes: pass {} if each row is one "
          "observation, or else {} {}",
          table.name(), table.spell(option::column, *column), table.spell(option::column, "1"),
          table.spell(option::counts, *column));
    }
    roles.amount = roles.take(*column);
    roles.kind = kind;
    return;
  }
}

void find_edges(const table& table, column_roles& roles) {
  const auto lower = only(table, roles.numbers, column_meaning::lower_edge);
  const auto upper = only(table, roles.numbers, column_meaning::upper_edge);
  const auto edge = only(table, roles.numbers, column_meaning::edge);
  if (lower && upper) {
    roles.value = roles.take(*lower);
    roles.upper = roles.take(*upper);
  } else if (edge) {
    roles.value = roles.take(*edge);
  }
  roles.binned = roles.value.has_value();
}

}  // namespace

column_id column_roles::take(column_id column) {
  std::erase(numbers, column);
  std::erase(words, column);
  return column;
}

bool is_index(const table& table, column_id column) {
  return column == 0 && table[0].meaning == column_meaning::index && table[0].numeric &&
         table.shape().columns.size() > 1;
}

column_roles assign_roles(const table& table) {
  column_roles roles;
  for (column_id column = 0; column < table.shape().columns.size(); ++column) {
    if (table[column].blank || is_index(table, column)) continue;
    (table[column].numeric ? roles.numbers : roles.words).push_back(column);
  }
  apply_options(table, roles);
  if (!roles.amount && table.options().layout.counts != "none") find_amount(table, roles);
  if (roles.amount && !roles.value) find_edges(table, roles);
  if (roles.binned && !roles.amount) {
    if (roles.numbers.size() != 1)
      refuse("{}: name the bins' counts with {}", table.name(), table.spell(option::counts));
    roles.amount = roles.take(roles.numbers[0]);
  }
  if (roles.amount && !roles.value) {
    auto named = only(table, roles.numbers, column_meaning::outcome);
    if (!named) named = only(table, roles.words, column_meaning::outcome);
    if (named) roles.value = roles.take(*named);
  }
  return roles;
}

}  // namespace kullback::io
