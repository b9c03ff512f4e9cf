#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

namespace kullback::python {

namespace nb = nanobind;

void bind_rowwise(nb::module_& module);
void bind_plain_rowwise(nb::module_& module);
void bind_significance(nb::module_& module);
void bind_drift(nb::module_& module);
void bind_labels(nb::module_& module);
void bind_readings(nb::module_& module);
void bind_pairs(nb::module_& module);
void bind_sparse(nb::module_& module);
void bind_models(nb::module_& module);
void bind_uncertainty(nb::module_& module);
void bind_charts(nb::module_& module);

}  // namespace kullback::python
