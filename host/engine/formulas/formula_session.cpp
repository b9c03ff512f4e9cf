#include "host/engine/formulas/formula_session.hpp"

#include "kernels/formula/plan.hpp"

namespace kullback {

formula_session::formula_session(backend& chosen, const context_options& options,
                                 const data_batch& data, const memory_needs& needs)
    : scoring(*chosen.models, needs), is_reference_(chosen.name == "reference"), data_(data) {
  if (chosen.name != "cpu")
    host_.emplace(*cpu_.emplace("cpu", options).internals().choose({}).models, needs);
  host().group_bytes = std::min(host().group_bytes, scoring.group_bytes);
  if (auto* arrays = std::get_if<data_arrays>(&data_);
      arrays != nullptr && arrays->values.device != host_memory) {
    arrays->values = downloaded(arrays->values, values_);
    arrays->weights = downloaded(arrays->weights, weights_);
    arrays->upper = downloaded(arrays->upper, upper_);
    arrays->exposure = downloaded(arrays->exposure, exposure_);
    scoring.stages.take_census();
  }
  batch_.emplace(data_);
}

matrix_view<const double> formula_session::downloaded(matrix_view<const double> rows,
                                                      std::vector<double>& storage) {
  storage.resize(rows.rows * rows.columns);
  if (!storage.empty()) scoring.stages.check_own("the data", rows.data);
  const std::int64_t together = rows.row_stride == rows.columns ? rows.rows : 1;
  for (std::int64_t row = 0; !storage.empty() && row < rows.rows; row += together)
    scoring.stages.copy(&storage[row * rows.columns], rows.row(row).data,
                        together * rows.columns * sizeof(double));
  return {storage.data(), rows.rows, rows.columns};
}

double seconds_per_candidate(const model_setup& setup, data_kind kind, double cells) {
  constexpr double seconds_per_cost = 30e-12, nodes_in_a_cell = 10, nodes_in_an_integral = 600;
  const formula::program& program = setup.family.defined->program;
  const bool of_points = setup.rules.makes_points_of(kind);
  const double per_node = seconds_per_cost * (12 + program.density.cost(formula::on_parameters));
  const int cost =
      formula::hot_routine(program, setup.measure, of_points).cost(formula::on_parameters);
  const double per_cell =
      seconds_per_cost * (cost * (of_points || program.edges ? 1 : nodes_in_a_cell) +
                          (of_points && setup.rules.likelihood() ? 0 : 20));
  const formula::normalising way = formula::normalising_for(program, setup.rules.covered);
  const double normalising = way == formula::normalising::by_integral ? nodes_in_an_integral
                             : way == formula::normalising::by_trapezoids
                                 ? formula::trapezoid_rule::size
                             : way == formula::normalising::by_window ? cells + 64
                                                                      : 0;
  return 50e-9 + cells * per_cell + normalising * per_node;
}

double seconds_to_compile(context& engine, const model_setup& setup) {
  constexpr double least = 2, per_step = 0.02;
  const formula::program& program = setup.family.defined->program;
  if (engine.internals().compiled_formulas.contains({&program, setup.measure})) return 0;
  return least + per_step * static_cast<double>(program.density.steps.size());
}

}  // namespace kullback
