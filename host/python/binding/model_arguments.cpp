#include "host/python/binding/model_arguments.hpp"

namespace kullback::python {
namespace {

std::optional<range> to_range(const range_argument& ends) {
  if (!ends) return {};
  return range{std::get<0>(*ends), std::get<1>(*ends)};
}

data_set weighted(std::string_view kind, std::span<const double> x, std::span<const double> row) {
  if (kind == "bins") return bins{x, row};
  if (kind == "density") return density{x, row};
  return counts{x, row, kind == "open_counts"};
}

}  // namespace

std::vector<data_set> to_data_sets(const std::vector<data_argument>& parts) {
  std::vector<data_set> sets;
  for (const auto& [kind, x, weights] : parts) {
    if (!weights) {
      sets.emplace_back(observations{span_of(x)});
      continue;
    }
    const std::size_t rows = weights->ndim() == 2 ? weights->shape(0) : 1;
    const std::size_t cells = weights->shape(weights->ndim() - 1);
    for (std::size_t row = 0; row < rows; ++row) {
      sets.push_back(weighted(kind, span_of(x), span_of(*weights).subspan(row * cells, cells)));
    }
  }
  return sets;
}

model to_model(const model_argument& argument) {
  const auto& [family, parameters, truncate] = argument;
  if (std::ssize(parameters) > max_parameters) {
    throw invalid_input(std::string(family) + " does not have so many parameters");
  }
  model chosen{family, {}, to_range(truncate)};
  for (const auto& [name, value] : parameters) chosen.parameters.push_back({name, value});
  return chosen;
}

model_options to_options(const options_argument& argument) {
  const auto& [measure, base, truncate, bin_count] = argument;
  return {measure, base, to_range(truncate), bin_count};
}

grid to_grid(const grid_argument& axes) {
  grid candidates;
  for (const auto& [name, values, text] : axes) {
    if (values) {
      candidates.push_back(axis::borrowed(name, span_of(*values)));
    } else {
      candidates.push_back(axis::parse(name + '=' + text.value_or("")));
    }
  }
  return candidates;
}

}  // namespace kullback::python
