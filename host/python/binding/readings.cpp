#include "host/python/binding/arrays.hpp"
#include "host/text/limits.hpp"
#include "kullback/reading.hpp"

namespace kullback::python {
namespace {

using column_argument =
    std::tuple<std::string, std::vector<double>, std::vector<std::string>, bool>;

nb::list list_readings(const std::vector<column_argument>& columns, bool for_models) {
  constexpr const char* layouts[] = {"observations", "counts", "weights",
                                     "density",      "rows",   "columns"};
  table_sample table{.columns = {}, .for_models = for_models};
  for (const auto& [name, numbers, texts, is_index] : columns)
    table.columns.push_back({name, numbers, texts, false, is_index});
  nb::list all;
  for (const table_reading& each : readings_of(table)) {
    all.append(nb::make_tuple(
        layouts[static_cast<int>(each.layout.value_or(table_layout::observations))],
        describe(table, each), each.value, each.upper, each.amount, each.group, each.names,
        each.censored, each.exposure, each.binned, each.limits, each.bins, !each.unused.empty()));
  }
  return all;
}

/// 1 for each mark of right-censoring, -1 for left and 0 for none.
std::vector<int> sides_of(std::string_view column, const std::vector<std::string_view>& marks) {
  std::vector<int> sides;
  for (const censoring side : censoring_of({column, marks}))
    sides.push_back(side == censoring::left ? -1 : side == censoring::right ? 1 : 0);
  return sides;
}

/// The limits of each cell in turn, which are NaN if it is not a number.
std::vector<double> limits_in(const std::vector<std::string_view>& cells) {
  std::vector<double> ends;
  for (std::string_view cell : cells) {
    const text::bound bound = text::take_bound(cell);
    const std::optional<double> number = text::parse_plain(cell, '.');
    const range limits = number ? text::limits_of(bound, *number) : range{NAN, NAN};
    ends.insert(ends.end(), {limits.lower, limits.upper});
  }
  return ends;
}

}  // namespace

void bind_readings(nb::module_& module) {
  module.def("readings_of", list_readings);
  module.def("sides_of", sides_of);
  module.def("limits_in", limits_in);
  module.def("find_summary", [](const input& rows, std::string_view first, std::string_view last) {
    const summary_row found = find_summary(matrix_of<const double>(rows), first, last);
    return nb::make_tuple(found.row, found.is_mean);
  });
  module.def("are_cumulative", [](const input& rows, std::string_view names,
                                  const std::vector<std::string_view>& bins) {
    return are_cumulative(matrix_of<const double>(rows), {names, bins}) != verdict::no;
  });
  module.def("check_pseudocount", [](const input& rows, double pseudocount, std::string_view name) {
    return check_pseudocount(matrix_of<const double>(rows), pseudocount, name);
  });
}

}  // namespace kullback::python
