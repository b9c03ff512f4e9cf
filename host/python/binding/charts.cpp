#include "host/plot/charts.hpp"

#include "host/python/binding/model_arguments.hpp"
#include "host/python/binding/without_gil.hpp"
#include "kullback/measure.hpp"

namespace kullback::python {
namespace {

using labels = std::vector<std::string>;

std::string draw_sweep(const grid_argument& axes, bool paired, const doubles& divergences,
                       const model_argument& best, std::int64_t best_index, double divergence,
                       bool on_edge, double sample_size, const std::string& measure,
                       std::optional<double> base) {
  sweep_result result{to_model(best), best_index, std::ssize(span_of(divergences)), divergence,
                      on_edge};
  result.sample_size = sample_size;
  return plot::sweep_chart(to_grid(axes), paired, span_of(divergences), result,
                           {measure, unit_of(measure, base)}, base);
}

std::string draw_fit(const std::vector<data_argument>& data,
                     const std::vector<model_argument>& arguments,
                     const std::optional<std::string>& kind, std::string_view x_label,
                     std::optional<bool> logarithmic) {
  std::vector<model> models;
  models.reserve(arguments.size());
  for (const model_argument& argument : arguments) models.push_back(to_model(argument));
  plot::fit_chart_options options{.x_label = x_label, .logarithmic = logarithmic};
  if (kind) options.kind = plot::fit_chart_named(*kind);
  return plot::fit_chart(to_data_sets(data).at(0), models, options);
}

std::string draw_comparison(const doubles& p, const doubles& q, const doubles& shares,
                            const labels& bins, bool ordered, std::string_view p_name,
                            std::string_view q_name, double divergence, const std::string& measure,
                            const std::string& unit) {
  return plot::comparison_chart(
      {span_of(p), span_of(q), span_of(shares), bins, ordered, p_name, q_name, divergence},
      {measure, unit});
}

std::string draw_matrix(const input& matrix, const labels& rows, const labels& columns,
                        const std::string& measure, const std::string& unit, bool by_cluster) {
  std::string svg;
  with_precision(matrix, [&]<class T>(T) {
    const auto values = matrix_of<const T>(matrix);
    plot::matrix_chart chart(values.rows, values.columns, by_cluster);
    chart.add(0, values);
    svg = chart.draw(rows, columns, {measure, unit});
  });
  return svg;
}

}  // namespace

void bind_charts(nb::module_& module) {
  const nb::call_guard<without_gil> released;
  module.def("sweep_chart", draw_sweep, released);
  module.def("fit_chart", draw_fit, released);
  module.attr("fit_charts") =
      std::vector(plot::fit_chart_names.begin(), plot::fit_chart_names.end());
  module.def("comparison_chart", draw_comparison, released);
  module.def("matrix_chart", draw_matrix, released);
}

}  // namespace kullback::python
