#include "host/python/binding/binding.hpp"
#include "host/python/binding/session.hpp"
#include "host/text/fit_fields.hpp"
#include "kullback/family.hpp"
#include "kullback/measure.hpp"

namespace kullback::python {
namespace {

nb::list list_devices() {
  nb::list found;
  for (const device_info& device : devices()) {
    found.append(nb::make_tuple(device.name, device.description, device.available));
  }
  return found;
}

nb::list list_measures() {
  nb::list found;
  for (const measure_info& measure : measures()) {
    found.append(
        nb::make_tuple(measure.name, measure.summary, measure.symmetric, measure.fits_models));
  }
  return found;
}

nb::list list_families() {
  nb::list found;
  for (const family_info& family : families()) {
    nb::dict domains;
    for (const parameter_info& parameter : family.parameters) {
      domains[nb::cast(parameter.name)] = parameter.domain;
    }
    found.append(nb::make_tuple(family.name, family.summary, family.discrete, domains));
  }
  return found;
}

/// Raises `invalid_input` as a ValueError that has the fault's fields as attributes.
void translate(const std::exception_ptr& thrown, void*) try {
  std::rethrow_exception(thrown);
} catch (const invalid_input& error) {
  constexpr const char* causes[] = {
      "other",        "unknown_name", "not_a_number",  "infinite_value", "negative_weight",
      "zero_total",   "bad_outcome",  "bad_candidate", "repeated_label", "unmatched_row",
      "edges_differ", "outside_bins", "bad_formula"};
  static_assert(std::size(causes) == 1 + static_cast<int>(cause::bad_formula));
  const nb::object raised = nb::handle(PyExc_ValueError)(error.what());
  raised.attr("cause") = causes[static_cast<int>(error.cause)];
  raised.attr("argument") = error.argument;
  raised.attr("row") = error.row;
  raised.attr("bin") = error.bin;
  raised.attr("problem") = error.problem;
  raised.attr("rule") = error.rule;
  PyErr_SetObject(PyExc_ValueError, raised.ptr());
}

}  // namespace

NB_MODULE(_core, module) {
  nb::register_exception_translator(translate);
  module.attr("version") = version();
  nb::list statistics;
  nb::dict suffixes;
  for (const auto& statistic : text::statistics) statistics.append(statistic.first);
  for (const auto& figure : text::parameter_figures)
    suffixes[nb::cast(figure.name)] = figure.suffix;
  module.attr("fit_statistics") = statistics;
  module.attr("parameter_figures") = suffixes;
  module.def("devices", list_devices);
  module.def("measures", list_measures);
  module.def("families", list_families);
  module.def("unit_of", unit_of);
  module.def("set_threads", session::set_default_threads);
  module.def("set_memory_limit", session::set_memory_limit);
  module.def("available_memory", available_memory);
  bind_rowwise(module);
  bind_plain_rowwise(module);
  bind_significance(module);
  bind_drift(module);
  bind_labels(module);
  bind_readings(module);
  bind_pairs(module);
  bind_sparse(module);
  bind_models(module);
  bind_uncertainty(module);
  bind_charts(module);
  // Streams must go before the CUDA runtime unloads itself.
  nb::module_::import_("atexit").attr("register")(nb::cpp_function(borrowed_session::close_idle));
}

}  // namespace kullback::python
