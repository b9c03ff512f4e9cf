#include "kullback/uncertainty.hpp"

#include "host/python/binding/model_arguments.hpp"
#include "host/python/binding/session.hpp"

namespace kullback::python {
namespace {

/// The data, family, options, fixed parameters and confidence that a fit was given; then its
/// status, parameters, model, sample size and log-likelihood, and whether it took the data as
/// rounded.
using fit_argument =
    std::tuple<data_argument, std::string_view, options_argument, parameters_argument, double,
               std::string_view, parameters_argument, model_argument, double, double, bool>;

/// It borrows from the argument.
struct whole_fit {
  explicit whole_fit(const fit_argument& argument) {
    const auto& [part, family, model, fixed, confidence, status, parameters, fitted, sample_size,
                 log_likelihood, rounded] = argument;
    data = to_data_sets({part}).at(0);
    options = to_fit_options(model, fixed, confidence);
    result.family = family;
    result.status = status == "converged"  ? fit_status::converged
                    : status == "boundary" ? fit_status::boundary
                                           : fit_status::not_converged;
    result.parameters = to_model({family, parameters, {}}).parameters;
    result.fitted = to_model(fitted);
    result.sample_size = sample_size;
    result.log_likelihood = log_likelihood;
    result.rounded = rounded;
  }

  data_set data;
  fit_options options;
  fit_result result;
};

/// The values, the lower ends and the upper ends, end to end.
nb::object run_quantile(const fit_argument& argument, const doubles& p, const placement& where) {
  const whole_fit fit(argument);
  const auto found = borrowed_session(where)->run(where, [&](context& engine) {
    return quantile(engine, fit.data, fit.options, fit.result, span_of(p));
  });
  std::vector<double> figures;
  for (const auto figure :
       {&quantile_estimate::value, &quantile_estimate::lower, &quantile_estimate::upper}) {
    for (const quantile_estimate& each : found) figures.push_back(each.*figure);
  }
  return to_numpy(std::move(figures));
}

std::string fill_bootstrap(const fit_argument& argument, std::uint64_t seed,
                           const nb::ndarray<double, nb::c_contig>& table, const placement& where) {
  const whole_fit fit(argument);
  return borrowed_session(where)->run(where, [&](context& engine) {
    bootstrap_into(engine, fit.data, fit.options, fit.result, matrix_of<double>(table), seed);
    return std::string(engine.last_device());
  });
}

/// As a `data_argument`.
nb::tuple draw_data(const fit_argument& argument, std::uint64_t seed, std::int64_t first,
                    std::int64_t count) {
  const whole_fit fit(argument);
  const drawn_data drawn = [&] {
    const without_gil released;
    return bootstrap_data(fit.data, fit.options, fit.result, {count, seed}, first);
  }();
  const auto array_of = [](matrix_view<const double> rows) -> nb::object {
    if (rows.rows == 0) return nb::none();
    const nb::object all = to_numpy(std::vector(rows.data, rows.data + rows.rows * rows.columns));
    return rows.rows == 1 ? all : all.attr("reshape")(rows.rows, rows.columns);
  };
  constexpr const char* kinds[] = {"observations", "counts",   "open_counts", "bins",
                                   "density",      "censored", "exposed"};
  const data_arrays& sets = drawn.sets;
  return nb::make_tuple(kinds[static_cast<int>(sets.kind)], array_of(sets.values),
                        array_of(sets.weights),
                        array_of(sets.kind == data_kind::exposed ? sets.exposure : sets.upper));
}

std::tuple<double, double> run_test(const fit_argument& argument, std::string_view name,
                                    std::int64_t draws, std::uint64_t seed,
                                    const placement& where) {
  const whole_fit fit(argument);
  const test_result found = borrowed_session(where)->run(where, [&](context& engine) {
    return test(engine, fit.data, fit.options, fit.result, edf_statistic_named(name),
                {draws, seed});
  });
  return {found.statistic, found.p_value};
}

}  // namespace

void bind_uncertainty(nb::module_& module) {
  module.def("given_parameters", [](std::string_view family) {
    std::vector<std::string_view> names;
    for (const parameter_info& each : family_named(family).parameters) {
      if (each.given) names.push_back(each.name);
    }
    return names;
  });
  module.def("fit_quantile", run_quantile);
  module.def("bootstrap_into", fill_bootstrap);
  module.def("bootstrap_data", draw_data);
  module.def("test", run_test);
}

}  // namespace kullback::python
