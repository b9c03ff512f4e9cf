#include "host/io/layout/roles.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "host/io/refuse.hpp"

namespace kullback::io {
namespace {

table_reading given_by_options(const table& table) {
  const layout_options& layout = table.options().layout;
  table_reading given{.unnamed = layout.names == "none",
                      .uncensored = !layout.censored.empty() && layout.censored[0] == "none"};
  std::vector<column_id> chosen;
  const auto choose = [&](std::optional<column_id>& role, std::string_view wanted, option which) {
    const auto column = wanted == "none" ? std::nullopt : table.find(wanted, which);
    if (!column) return false;
    if (role)
      refuse("{} cannot be given with {}", table.spell(which),
             &role == &given.value
                 ? table.spell(option::column)
                 : table.spell(option::counts) + " or " + table.spell(option::weights));
    if (std::find(chosen.begin(), chosen.end(), *column) != chosen.end()) {
      refuse("{}: {} is chosen for {} and for another option", table.name(),
             table.describe(*column), table.spell(which));
    }
    role = chosen.emplace_back(*column);
    return true;
  };
  for (const std::string& name : layout.ignored) {
    std::optional<column_id> column;
    if (choose(column, name, option::ignore)) given.unused.push_back({*column, "as asked"});
  }
  if (!layout.rows) choose(given.exposure, layout.exposure, option::exposure);
  if (layout.rows || layout.transpose || !layout.names.empty()) {
    choose(given.names, layout.names, option::names);
    if (layout.rows || given.unnamed) given.layout = table_layout::rows;
    if (layout.transpose) given.layout = table_layout::columns;
    return given;
  }
  choose(given.group, layout.by, option::by);
  choose(given.value, layout.column, option::column);
  if (layout.counts == "none") given.layout = table_layout::observations;
  if (choose(given.amount, layout.counts, option::counts)) given.layout = table_layout::counts;
  if (choose(given.amount, layout.weights, option::weights)) given.layout = table_layout::weights;
  if (choose(given.amount, layout.density, option::density)) given.layout = table_layout::density;
  if (layout.censored.size() == 2) {
    given.limits = choose(given.value, layout.censored[0], option::censored) &&
                   choose(given.upper, layout.censored[1], option::censored);
    if (!given.limits) refuse("{} takes both columns of limits", table.spell(option::censored));
  } else if (!layout.censored.empty()) {
    choose(given.censored, censoring_choice(table).column,
           layout.left_censored ? option::left_censored : option::censored);
  }
  if (!layout.edges.empty()) given.binned = choose(given.value, layout.edges[0], option::edges);
  if (layout.edges.size() > 1) {
    given.binned |= choose(given.upper, layout.edges[1], option::edges);
    given.equal_widths = !given.value != !given.upper;
  }
  return given;
}

/// The options that leave only this reading.
std::string options_for(const table& table, const table_reading& reading) {
  std::vector<std::string> parts;
  const auto add = [&](option which, std::optional<column_id> column) {
    if (column) parts.push_back(table.spell(which, *column));
  };
  const auto or_none = [&](std::optional<column_id> column) {
    return column ? table.argument(*column) : "none";
  };
  add(option::by, reading.group);
  add(option::exposure, reading.exposure);
  if (reading.limits) {
    parts.push_back(
        table.spell(option::censored, or_none(reading.value) + "," + or_none(reading.upper)));
  } else if (reading.exposure && reading.layout == table_layout::columns) {
    parts.push_back(table.spell(option::transpose));
  } else if (reading.layout >= table_layout::rows) {
    parts.push_back(
        table.spell(reading.layout == table_layout::rows ? option::rows : option::transpose));
    parts.push_back(table.spell(option::names, or_none(reading.names)));
    for (const unused_column& each : reading.unused) {
      if (table[each.column].numeric) add(option::ignore, each.column);
    }
  } else if (reading.upper || reading.equal_widths) {
    parts.push_back(
        table.spell(option::edges, or_none(reading.value) + "," + or_none(reading.upper)));
  } else {
    add(reading.binned ? option::edges : option::column, reading.value);
  }
  const bool for_models = table.shape().sample.for_models;
  add(for_models && reading.layout == table_layout::weights   ? option::weights
      : for_models && reading.layout == table_layout::density ? option::density
                                                              : option::counts,
      reading.amount);
  if (reading.layout == table_layout::observations && !table.options().layout.column.empty())
    parts.push_back(table.spell(option::counts, "none"));
  add(option::censored, reading.censored);
  return fmt::format("{}", fmt::join(parts, " "));
}

}  // namespace

censoring_choice::censoring_choice(const table& table) {
  const std::vector<std::string>& given = table.options().layout.censored;
  if (given.size() != 1) return;
  column = given[0];
  const std::size_t equals = column.find('=');
  if (equals == column.npos ||
      std::ranges::count(table.shape().columns, column, &column_info::name) > 0)
    return;
  mark = column.substr(equals + 1);
  column = column.substr(0, equals);
}

table_reading choose_reading(const table& table, bool logits) {
  const table_sample& sample = table.shape().sample;
  std::vector<table_reading> readings = readings_of(sample, given_by_options(table));
  if (logits && readings.size() > 1)
    std::erase_if(readings,
                  [](const auto& each) { return each.layout == table_layout::observations; });
  if (readings.empty()) {
    refuse(
        "{}: the columns do not show the layout: name the observations or categories with {}, any "
        "counts with {} and any groups with {}, or pass {} if each row is a histogram",
        table.name(), table.spell(option::column), table.spell(option::counts),
        table.spell(option::by), table.spell(option::rows));
  }
  if (const auto flags = readings[0].censored;
      flags && readings.size() > 1 && readings[1].uncensored) {
    refuse(
        "{}: {} seems to mark censored observations: pass {} if they lie above their values, {} if "
        "below, or {} if every one is exact",
        table.name(), table.describe(*flags), table.spell(option::censored, *flags),
        table.spell(option::left_censored, *flags), table.spell(option::censored, "none"));
  }
  if (readings.size() == 1) {
    for (const auto& [column, reason] : readings[0].unused) {
      if (reason == "as asked" || !table[column].numeric) continue;
      table.options().note(
          fmt::format("{}: {} is left out ({})", table.name(), table.describe(column), reason));
    }
    return readings[0];
  }
  std::vector<std::string> listed;
  for (const table_reading& reading : readings) {
    if (reading.uncensored && table.options().layout.censored.empty()) continue;
    if (listed.size() == 6) {
      listed.push_back("and so on; " + table.spell(option::counts) + " names any counts");
      break;
    }
    listed.push_back(
        fmt::format("pass {} for {}", options_for(table, reading), describe(sample, reading)));
  }
  refuse("{} can be read in several ways: {}", table.name(), fmt::join(listed, "; "));
}

std::string account_of(const table& table, const table_reading& reading) {
  return fmt::format("{}; {}", table.shape().has_header ? "a header" : "no header",
                     describe(table.shape().sample, reading));
}

bool undo_running_totals(const table& table, const table_reading& reading, std::span<double> rows,
                         const label_list& bins) {
  const std::optional<bool> asked = table.options().layout.cumulative;
  const std::int64_t size = bins.size();
  if (asked == false || size == 0) return false;
  if (!asked) {
    if (size > 10'000) return false;
    std::string names;
    for (const auto& column : {reading.value, reading.upper, reading.amount}) {
      if (column) names += table[*column].name + " ";
    }
    const verdict found = are_cumulative({rows.data(), std::ssize(rows) / size, size},
                                         {names, bins.strings<std::string_view>()});
    if (found == verdict::no) return false;
    if (found == verdict::perhaps) {
      refuse("{}: the counts never fall, so they may be cumulative: pass {} or {}", table.name(),
             table.spell(option::cumulative, "yes"), table.spell(option::cumulative, "no"));
    }
    table.options().note(fmt::format("{}: the counts are taken as cumulative; {} changes that",
                                     table.name(), table.spell(option::cumulative, "no")));
  }
  for (double* row = rows.data(); row < rows.data() + rows.size(); row += size) {
    if (const double* fall = std::is_sorted_until(row, row + size); fall != row + size)
      refuse("{}: the cumulative counts fall at {}", table.name(), quote(bins[fall - row]));
    std::adjacent_difference(row, row + size, row);
  }
  return true;
}

}  // namespace kullback::io
