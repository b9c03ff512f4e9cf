#include "kullback/labels.hpp"

#include <nanobind/stl/pair.h>

#include "host/python/binding/arrays.hpp"
#include "host/text/bands.hpp"
#include "host/text/text.hpp"

namespace kullback::python {
namespace {

using labels_argument =
    std::tuple<std::string_view, std::vector<std::string_view>, std::vector<double>, bool>;

labels to_labels(const labels_argument& argument) {
  const auto& [name, texts, edges, from_header] = argument;
  return {name, texts, edges, from_header};
}

}  // namespace

void bind_labels(nb::module_& module) {
  module.def("match_bins", [](const labels_argument& p, const labels_argument& q) {
    bin_match match = match_bins(to_labels(p), to_labels(q));
    return nb::make_tuple(to_numpy(std::move(match.places)), match.look_alike);
  });
  module.def("match_rows", [](const labels_argument& p, const labels_argument& q) {
    return to_numpy(match_rows(to_labels(p), to_labels(q)));
  });
  module.def("are_bands", [](const labels_argument& side) { return are_bands(to_labels(side)); });
  module.def("check_bands", [](const labels_argument& side) { check_bands(to_labels(side)); });
  module.def("edges_of", [](const labels_argument& side) {
    band_edges found = edges_of(to_labels(side));
    return nb::make_tuple(to_numpy(std::move(found.edges)), to_numpy(std::move(found.order)));
  });
  module.def("open_outcome", text::open_outcome);
  module.def("folded", [](std::string_view name) {
    const std::string key = text::folded(name);
    return nb::bytes(key.data(), key.size());
  });
}

}  // namespace kullback::python
