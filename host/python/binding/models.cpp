#include <cfenv>

#include "host/python/binding/model_arguments.hpp"
#include "host/python/binding/result_fields.hpp"
#include "host/python/binding/session.hpp"
#include "host/text/status.hpp"
#include "kullback/fit.hpp"

namespace kullback::python {
namespace {

using data_arguments = std::vector<data_argument>;
using divergence_table = nb::ndarray<double, nb::c_contig, nb::device::cpu>;

/// A grid, with the arrays that its axes borrow.
struct candidate_grid {
  candidate_grid(grid_argument argument, bool is_paired)
      : arrays(std::move(argument)),
        axes(to_grid(arrays)),
        paired(is_paired),
        count(count_candidates(axes, paired)) {}

  std::vector<std::int64_t> sizes() const {
    std::vector<std::int64_t> found;
    for (const axis& values : axes) found.push_back(values.size());
    return found;
  }

  nb::object values(std::size_t which, std::int64_t first, std::int64_t end) const {
    std::vector<double> part;
    for (std::int64_t index = first; index < end; ++index) part.push_back(axes.at(which)[index]);
    return to_numpy(std::move(part));
  }

  grid_argument arrays;
  grid axes;
  bool paired;
  std::int64_t count;
};

/// Calls `work(context, data)` with the whole batch or the only data set, and names the device.
template <class Work>
auto run_on(const data_arguments& data, bool batch, const placement& where, const Work& work) {
  return borrowed_session(where)->run(where, [&](context& engine) {
    const std::vector<data_set> sets = to_data_sets(data);
    decltype(work(engine, std::span(sets))) results;
    if (batch) {
      results = work(engine, std::span(sets));
    } else {
      results.push_back(work(engine, sets.at(0)));
    }
    return std::pair(std::move(results), std::string(engine.last_device()));
  });
}

nb::dict run_sweep(const data_arguments& data, bool batch, std::string_view family,
                   const candidate_grid& candidates, const options_argument& model,
                   const std::optional<divergence_table>& table, const placement& where) {
  sweep_options options{to_options(model), candidates.paired};
  if (table) options.divergences = {table->data(), table->size()};
  const auto [results, device] = run_on(data, batch, where, [&](context& engine, const auto& sets) {
    return sweep(engine, sets, family, candidates.axes, options);
  });

  result_fields<sweep_result> fields(results, batch);
  fields.parameters(
      "best", [](const sweep_result& result) -> const auto& { return result.best.parameters; });
  fields.number("best_index", &sweep_result::best_index);
  fields.number("divergence", &sweep_result::divergence);
  fields.number("on_edge", &sweep_result::on_edge);
  fields.text("note", &sweep_result::note);
  if (batch) fields.text("error", &sweep_result::error);
  fields.dict()[interned("device")] = interned(device);
  return fields.dict();
}

nb::dict describe_fits(std::span<const fit_result> results, bool batch, std::string_view device) {
  result_fields<fit_result> fields(results, batch);
  fields.text("status", [](const fit_result& result) { return text::name_of(result.status); });
  fields.text("message", &fit_result::message);
  fields.text("note", &fit_result::note);
  fields.parameters("parameters", &fit_result::parameters);
  fields.parameters("standard_errors", &fit_result::standard_errors);
  fields.parameters("lower", &fit_result::lower);
  fields.parameters("upper", &fit_result::upper);
  fields.text("_model_family", [](const fit_result& result) { return result.fitted.family; });
  fields.parameters(
      "_model_parameters",
      [](const fit_result& result) -> const auto& { return result.fitted.parameters; });
  fields.number("divergence", &fit_result::divergence);
  fields.number("sample_size", &fit_result::sample_size);
  fields.number("log_likelihood", &fit_result::log_likelihood);
  fields.number("aic", &fit_result::aic);
  fields.number("bic", &fit_result::bic);
  fields.number("g_statistic", &fit_result::g_statistic);
  fields.number("degrees_of_freedom", &fit_result::degrees_of_freedom);
  fields.number("p_value", &fit_result::p_value);
  fields.dict()[interned("device")] = interned(device);
  return fields.dict();
}

fit_options to_fit_options(const options_argument& model, const parameters_argument& fixed,
                           double confidence) {
  fit_options options{.model = to_options(model), .confidence = confidence};
  for (const auto& [name, value] : fixed) options.fixed.emplace(name, value);
  return options;
}

nb::dict run_fit(const data_arguments& data, bool batch, std::string_view family,
                 const options_argument& model, const parameters_argument& fixed, double confidence,
                 const placement& where) {
  const fit_options options = to_fit_options(model, fixed, confidence);
  const auto [results, device] = run_on(data, batch, where, [&](context& engine, const auto& sets) {
    return fit(engine, sets, family, options);
  });
  return describe_fits(results, batch, device);
}

/// For each data set, its fits by family, best first, and the reasons for the families skipped.
nb::list run_rank(const data_arguments& data, bool batch, const std::vector<std::string>& names,
                  const options_argument& model, const parameters_argument& fixed,
                  double confidence, const placement& where) {
  const fit_options options = to_fit_options(model, fixed, confidence);
  const auto [results, device] = run_on(data, batch, where, [&](context& engine, const auto& sets) {
    return rank(engine, sets, names, options);
  });
  nb::list rankings;
  for (const ranking& ranked : results) {
    nb::dict fits;
    nb::dict skipped;
    for (const fit_result& result : ranked.fits) {
      fits[interned(result.family)] = describe_fits({&result, 1}, false, device);
    }
    for (const auto& [family, reason] : ranked.skipped) skipped[interned(family)] = reason;
    rankings.append(nb::make_tuple(fits, skipped));
  }
  return rankings;
}

template <auto function>
nb::object evaluate(const model_argument& argument, const doubles& x) {
  return to_numpy([&] {
    const without_gil released;
    std::vector<double> values = function(to_model(argument), span_of(x));
    // The engine takes log 0 on purpose, and numpy.vectorize would warn of it.
    std::feclearexcept(FE_ALL_EXCEPT);
    return values;
  }());
}

}  // namespace

void bind_models(nb::module_& module) {
  nb::class_<candidate_grid>(module, "Grid")
      .def(nb::init<grid_argument, bool>())
      .def_ro("count", &candidate_grid::count)
      .def("sizes", &candidate_grid::sizes)
      .def("values", &candidate_grid::values);
  module.def("sweep", run_sweep);
  module.def("fit", run_fit);
  module.def("rank", run_rank);
  module.def("pdf", evaluate<pdf>);
  module.def("cdf", evaluate<cdf>);
}

}  // namespace kullback::python
