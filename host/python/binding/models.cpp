#include <cfenv>

#include "host/python/binding/model_arguments.hpp"
#include "host/python/binding/result_fields.hpp"
#include "host/python/binding/session.hpp"
#include "host/python/binding/summaries.hpp"
#include "host/text/fit_fields.hpp"
#include "host/text/status.hpp"
#include "kullback/fit.hpp"
#include "kullback/formula.hpp"
#include "kullback/model_divergence.hpp"

namespace kullback::python {
namespace {

using data_arguments = std::vector<data_argument>;
using result_table = nb::ndarray<double, nb::c_contig>;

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

  /// A row for each axis, with NaN for an index of -1.
  nb::object candidates(
      const nb::ndarray<const std::int64_t, nb::c_contig, nb::device::cpu>& indices) const {
    std::vector<double> found(axes.size() * indices.size(), NAN);
    for (std::size_t at = 0; at < indices.size(); ++at) {
      if (indices.data()[at] == -1) continue;
      const std::vector<double> own = candidate_at(axes, indices.data()[at], paired);
      for (std::size_t i = 0; i < own.size(); ++i) found[i * indices.size() + at] = own[i];
    }
    return to_numpy(std::move(found));
  }

  grid_argument arrays;
  grid axes;
  bool paired;
  std::int64_t count;
};

matrix_view<double> view_of(const result_table& table) { return matrix_of<double>(table); }

/// Returns `work(context)`, and the device's name.
template <class Work>
auto run_on(const placement& where, const Work& work) {
  return borrowed_session(where)->run(where, [&](context& engine) {
    auto result = work(engine);
    return std::pair(std::move(result), std::string(engine.last_device()));
  });
}

/// Calls `fill(context, batch)`, and returns the device's name.
template <class Fill>
std::string fill_on(const placement& where, const data_arguments& data, const Fill& fill) {
  return run_on(where,
                [&](context& engine) {
                  const std::vector<data_set> listed =
                      data.size() == 1 ? std::vector<data_set>() : to_data_sets(data);
                  fill(engine,
                       data.size() == 1 ? data_batch(to_arrays(data[0])) : data_batch(listed));
                  return true;
                })
      .second;
}

sweep_options to_sweep_options(const candidate_grid& candidates, const options_argument& model,
                               const std::optional<result_table>& divergences = {},
                               const summary_argument& wanted = {}) {
  sweep_options options{to_options(model), candidates.paired};
  std::tie(options.top, options.profiles) = wanted;
  if (divergences) {
    options.divergences = {divergences->data(), divergences->size()};
    options.divergences_device = device_of(*divergences);
  }
  return options;
}

/// Of a batch, these two give only what its table holds in code.
nb::dict describe_sweeps(std::span<const sweep_result> results, bool batch) {
  result_fields<sweep_result> fields(results, batch);
  fields.text("note", &sweep_result::note);
  if (batch || !results[0].error.empty()) fields.text("error", &sweep_result::error);
  if (batch) return fields.dict();
  fields.parameters(
      "best", [](const sweep_result& result) -> const auto& { return result.best.parameters; });
  fields.number("best_index", &sweep_result::best_index);
  fields.number("divergence", &sweep_result::divergence);
  fields.number("on_edge", &sweep_result::on_edge);
  fields.number("sample_size", &sweep_result::sample_size);
  return fields.dict();
}

nb::dict with_device(nb::dict fields, std::string_view device) {
  fields[interned("device")] = interned(device);
  return fields;
}

nb::dict run_sweep(const data_arguments& data, std::string_view family,
                   const candidate_grid& candidates, const options_argument& model,
                   const std::optional<result_table>& divergences, const summary_argument& wanted,
                   const placement& where) {
  const sweep_options options = to_sweep_options(candidates, model, divergences, wanted);
  const auto [result, device] = run_on(where, [&](context& engine) {
    return sweep(engine, to_data_sets(data).at(0), family, candidates.axes, options);
  });
  nb::dict fields = with_device(describe_sweeps({&result, 1}, false), device);
  add_summaries<sweep_result>(fields, {&result, 1}, candidates.axes, options);
  return fields;
}

/// Returns the device, and the summaries.
nb::dict fill_sweeps(const data_arguments& data, std::string_view family,
                     const candidate_grid& candidates, const options_argument& model,
                     const std::optional<result_table>& divergences, const summary_argument& wanted,
                     const result_table& table, const placement& where) {
  const sweep_options options = to_sweep_options(candidates, model, divergences, wanted);
  std::vector<sweep_summary> summaries;
  const std::string device = fill_on(where, data, [&](context& engine, const data_batch& batch) {
    summaries = sweep_into(engine, batch, family, candidates.axes, view_of(table), options);
  });
  nb::dict fields = with_device({}, device);
  add_summaries<sweep_summary>(fields, summaries, candidates.axes, options);
  return fields;
}

/// How far the confidence region of one observation reaches above the best. `sample_size` is only
/// checked.
double region_margin(const candidate_grid& candidates, const options_argument& model,
                     double sample_size, double level) {
  return sample_size *
         region_limit({.sample_size = sample_size}, candidates.axes, to_options(model), level);
}

/// Each parameter's covariance with each earlier one.
nb::dict covariances_of(const fit_result& result) {
  nb::dict by_later;
  const named_value* names = result.parameters.begin();
  for (std::size_t j = 1, size = result.parameters.size(); j * size < result.covariance.size();
       ++j) {
    const nb::dict by_earlier;
    for (std::size_t i = 0; i < j; ++i)
      by_earlier[interned(names[i].name)] = result.covariance[j * size + i];
    by_later[interned(names[j].name)] = by_earlier;
  }
  return by_later;
}

nb::dict describe_fits(std::span<const fit_result> results, bool batch) {
  result_fields<fit_result> fields(results, batch);
  fields.text("status", [](const fit_result& result) { return text::name_of(result.status); });
  fields.text("message", &fit_result::message);
  fields.text("note", &fit_result::note);
  fields.text("warning", &fit_result::warning);
  fields.text("_model_family", [](const fit_result& result) { return result.fitted.family; });
  fields.parameters(
      "_model_parameters",
      [](const fit_result& result) -> const auto& { return result.fitted.parameters; });
  if (batch) return fields.dict();
  for (const auto& [name, suffix, values] : text::parameter_figures)
    fields.parameters(name, values);
  fields.number("divergence", &fit_result::divergence);
  for (const auto& [name, figure] : text::statistics) fields.number(name, figure);
  fields.dict()[interned("_covariances")] = covariances_of(results[0]);
  return fields.dict();
}

nb::dict run_fit(const data_arguments& data, std::string_view family, const options_argument& model,
                 const parameters_argument& fixed, double confidence, const placement& where) {
  const fit_options options = to_fit_options(model, fixed, confidence);
  const auto [result, device] = run_on(where, [&](context& engine) {
    return fit(engine, to_data_sets(data).at(0), family, options);
  });
  return with_device(describe_fits({&result, 1}, false), device);
}

std::string fill_fits(const data_arguments& data, std::string_view family,
                      const options_argument& model, const parameters_argument& fixed,
                      double confidence, const result_table& table, const placement& where) {
  const fit_options options = to_fit_options(model, fixed, confidence);
  return fill_on(where, data, [&](context& engine, const data_batch& batch) {
    fit_into(engine, batch, family, view_of(table), options);
  });
}

/// For each data set, its fits by family, best first, the reasons for the families skipped, and the
/// warning.
nb::list run_rank(const data_arguments& data, bool batch, const std::vector<std::string>& names,
                  const options_argument& model, const parameters_argument& fixed,
                  double confidence, std::string_view rank_by, const placement& where) {
  fit_options options = to_fit_options(model, fixed, confidence);
  options.rank_by = criterion_named(rank_by);
  const auto [results, device] = run_on(where, [&](context& engine) {
    const std::vector<data_set> sets = to_data_sets(data);
    return batch ? rank(engine, sets, names, options)
                 : std::vector{rank(engine, sets.at(0), names, options)};
  });
  nb::list rankings;
  for (const ranking& ranked : results) {
    nb::dict fits;
    nb::dict skipped;
    for (const fit_result& result : ranked.fits) {
      nb::dict fields = with_device(describe_fits({&result, 1}, false), device);
      if (const auto kept = result.fitted.truncate; kept && result.rounded)
        fields["truncate"] = nb::make_tuple(kept->lower, kept->upper);
      if (result.rounded) fields["_rounded"] = true;
      fits[interned(result.family)] = fields;
    }
    for (const skipped_family& each : ranked.skipped) skipped[interned(each.family)] = each.reason;
    rankings.append(nb::make_tuple(fits, skipped, ranked.warning));
  }
  return rankings;
}

std::string define_family(std::string formula,
                          const std::vector<std::tuple<std::string, double, double>>& domains,
                          std::tuple<double, double> support, bool discrete, std::string name,
                          bool normalised, std::optional<std::string> cdf,
                          const parameters_argument& start) {
  family_formula family{std::move(formula),
                        {},
                        range{std::get<0>(support), std::get<1>(support)},
                        discrete,
                        std::move(name),
                        normalised,
                        std::move(cdf)};
  for (const auto& [parameter, lower, upper] : domains)
    family.parameters.push_back({parameter, {lower, upper}});
  for (const auto& [parameter, value] : start) family.start.emplace(parameter, value);
  return define(family);
}

template <class Work>
nb::object evaluated(const Work& work) {
  return to_numpy([&] {
    const without_gil released;
    std::vector<double> values = work();
    // The engine takes log 0 on purpose, and numpy.vectorize would warn of it.
    std::feclearexcept(FE_ALL_EXCEPT);
    return values;
  }());
}

template <std::vector<double> (*function)(const model&, std::span<const double>)>
nb::object evaluate(const model_argument& argument, const doubles& x) {
  return evaluated([&] { return function(to_model(argument), span_of(x)); });
}

}  // namespace

void bind_models(nb::module_& module) {
  nb::class_<candidate_grid>(module, "Grid")
      .def(nb::init<grid_argument, bool>())
      .def_ro("count", &candidate_grid::count)
      .def("sizes", &candidate_grid::sizes)
      .def("values", &candidate_grid::values)
      .def("candidates", &candidate_grid::candidates);
  module.def("region_margin", region_margin);
  module.def("define", define_family);
  module.def("sweep", run_sweep);
  module.def("sweep_into", fill_sweeps);
  module.def("sweep_fields", [](std::string_view family, const candidate_grid& candidates) {
    return sweep_fields(family, candidates.axes);
  });
  module.def("read_sweeps", [](const result_table& table, bool batch, std::string_view family,
                               const candidate_grid& candidates, const options_argument& model) {
    return describe_sweeps(
        read_sweeps(view_of(table), family, candidates.axes, to_sweep_options(candidates, model)),
        batch);
  });
  module.def("fit", run_fit);
  module.def("fit_into", fill_fits);
  module.def("fit_fields", [](std::string_view family, const options_argument& model,
                              const parameters_argument& fixed, double confidence) {
    return fit_fields(family, to_fit_options(model, fixed, confidence));
  });
  module.def("read_fits", [](const result_table& table, bool batch, std::string_view family,
                             const options_argument& model, const parameters_argument& fixed,
                             double confidence) {
    return describe_fits(
        read_fits(view_of(table), family, to_fit_options(model, fixed, confidence)), batch);
  });
  module.def("rank", run_rank);
  module.def("model_divergence",
             [](const model_argument& p, const model_argument& q, const std::string& measure,
                std::optional<double> base, const placement& where) {
               return borrowed_session(where)->run(where, [&](context& engine) {
                 return divergence(engine, to_model(p), to_model(q), {measure, base});
               });
             });
  module.def("model_entropy",
             [](const model_argument& p, std::optional<double> base, const placement& where) {
               return borrowed_session(where)->run(
                   where, [&](context& engine) { return entropy(engine, to_model(p), {base}); });
             });
  module.def("pdf", evaluate<pdf>);
  module.def("logpdf", evaluate<logpdf>);
  module.def("cdf", evaluate<cdf>);
  module.def("quantile", evaluate<quantile>);
  module.def("sample", [](const model_argument& argument, std::int64_t size, std::uint64_t seed) {
    return evaluated([&] { return sample(to_model(argument), size, seed); });
  });
}

}  // namespace kullback::python
