#include "kullback/labels.hpp"

#include <nanobind/stl/pair.h>

#include "host/python/binding/arrays.hpp"
#include "host/python/binding/without_gil.hpp"
#include "host/text/bands.hpp"
#include "kullback/binning.hpp"

namespace kullback::python {
namespace {

using labels_argument =
    std::tuple<std::string_view, std::vector<std::string_view>, std::vector<double>, bool>;

labels to_labels(const labels_argument& argument) {
  const auto& [name, texts, edges, from_header] = argument;
  return {name, texts, edges, from_header};
}

/// Returns the bins' values, their edges, and the samples' counts one after the other.
nb::tuple bin_samples(const std::vector<doubles>& arrays, std::int64_t count,
                      std::optional<std::vector<double>> edges) {
  binning bins;
  std::vector<double> counts;
  {
    const without_gil released;
    std::vector<observations> samples;
    samples.reserve(arrays.size());
    for (const doubles& array : arrays) samples.push_back({span_of(array)});
    bins = edges ? binning{.edges = std::move(*edges)}
                 : common_bins({&samples.front(), 1}, {&samples.back(), 1}, count);
    counts.resize(samples.size() * bins.size());
    for (std::size_t row = 0; row < samples.size(); ++row)
      count_into(bins, samples[row], std::span(counts).subspan(row * bins.size(), bins.size()));
  }
  return nb::make_tuple(to_numpy(std::move(bins.values)), to_numpy(std::move(bins.edges)),
                        to_numpy(std::move(counts)));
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
  module.def("bin_samples", bin_samples);
}

}  // namespace kullback::python
