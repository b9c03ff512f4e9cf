#include "host/plot/drift_chart.hpp"
#include "host/python/binding/arrays.hpp"
#include "host/python/binding/session.hpp"
#include "kullback/measure.hpp"

namespace kullback::python {
namespace {

using texts = std::vector<std::string>;
/// Its name, values, kind, labels and remark.
using column_argument = std::tuple<std::string, nb::ndarray<nb::ro, nb::ndim<1>, nb::device::cpu>,
                                   int, texts, std::string>;
/// A number of bins, and any edges.
using bins_argument = std::tuple<std::int64_t, std::vector<double>>;

/// Takes the argument's labels. Its array must outlive the column.
data_column to_column(column_argument& argument) {
  auto& [name, array, kind, labels, remark] = argument;
  data_column column{name, {}, static_cast<column_kind>(kind), std::move(labels), remark};
  const auto view = [&column, &values = array]<class T>(T) {
    if (values.dtype() != nb::dtype<T>()) return false;
    column.values = vector_view<const T>{static_cast<const T*>(values.data()),
                                         values.shape_ptr()[0], stride_of(values, 0)};
    return true;
  };
  if (!(view(double{}) || view(float{}) || view(std::int64_t{}) || view(std::int32_t{})))
    throw invalid_input("a column must hold floats or integers of 32 or 64 bits");
  return column;
}

std::vector<data_column> to_table(std::vector<column_argument>& arguments) {
  std::vector<data_column> table;
  table.reserve(arguments.size());
  for (column_argument& argument : arguments) table.push_back(to_column(argument));
  return table;
}

nb::tuple count_samples(column_argument sample, column_argument reference,
                        const bins_argument& bins, const placement& where) {
  const data_column p = to_column(sample), q = to_column(reference);
  counted_column counted = borrowed_session(where)->run(where, [&](context& engine) {
    return histogram(engine, p, q, {std::get<0>(bins), std::get<1>(bins)});
  });
  return nb::make_tuple(to_numpy(std::move(counted.bins.values)),
                        to_numpy(std::move(counted.bins.edges)), counted.labels,
                        counted.has_missing, to_numpy(std::move(counted.current)),
                        to_numpy(std::move(counted.reference)));
}

nb::dict fields_of(const drift_result& result) {
  const auto gathered = [&]<class T>(T drift_row::*field) {
    std::vector<std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T>> values;
    values.reserve(result.rows.size());
    for (const drift_row& row : result.rows) values.push_back(row.*field);
    return to_numpy(std::move(values));
  };
  nb::dict fields;
  fields["column"] = gathered(&drift_row::column);
  fields["group"] = gathered(&drift_row::group);
  fields["divergence"] = gathered(&drift_row::divergence);
  fields["noise_floor"] = gathered(&drift_row::noise_floor);
  fields["lower"] = gathered(&drift_row::lower);
  fields["p_value"] = gathered(&drift_row::p_value);
  fields["q_value"] = gathered(&drift_row::q_value);
  fields["drifted"] = gathered(&drift_row::drifted);
  nb::list top_bins, columns, skipped;
  for (const drift_row& row : result.rows)
    top_bins.append(result.columns[row.column].labels[row.top_bin]);
  for (const counted_column& each : result.columns)
    columns.append(nb::make_tuple(each.name, each.new_categories));
  for (const skipped_column& each : result.skipped)
    skipped.append(nb::make_tuple(each.name, each.reason, each.changed));
  fields["top_bin"] = top_bins;
  fields["columns"] = columns;
  fields["skipped"] = skipped;
  fields["groups"] = result.groups;
  fields["summary"] = result.summary;
  fields["notes"] = result.notes;
  return fields;
}

nb::dict drift_of_tables(std::vector<column_argument> current,
                         std::vector<column_argument> reference, const std::string& measure,
                         std::optional<double> base, double pseudocount, const texts& columns,
                         const std::string& by, const bins_argument& bins, double tolerance,
                         std::uint64_t seed, std::optional<bool> day_first,
                         const placement& where) {
  const std::vector<data_column> p = to_table(current), q = to_table(reference);
  const drift_options options{measure,   base, pseudocount,
                              columns,   by,   {std::get<0>(bins), std::get<1>(bins)},
                              tolerance, seed, day_first};
  std::string chart;
  const drift_result result = borrowed_session(where)->run(where, [&](context& engine) {
    drift_result found = drift(engine, p, q, options);
    // The chart is small, where the counts behind it need not be.
    chart = plot::drift_chart(found, {measure, unit_of(measure, base)});
    return found;
  });
  nb::dict fields = fields_of(result);
  fields["chart"] = chart;
  return fields;
}

}  // namespace

void bind_drift(nb::module_& module) {
  module.def("histogram", count_samples);
  module.def("drift", drift_of_tables);
}

}  // namespace kullback::python
