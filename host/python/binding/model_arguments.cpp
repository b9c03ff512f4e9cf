#include "host/python/binding/model_arguments.hpp"

namespace kullback::python {
namespace {

std::optional<range> to_range(const range_argument& ends) {
  if (!ends) return {};
  return range{std::get<0>(*ends), std::get<1>(*ends)};
}

matrix_view<const double> rows_of(const resident_doubles& array) {
  const auto columns = static_cast<std::int64_t>(array.shape(array.ndim() - 1));
  return {array.data(),    array.ndim() == 2 ? array.shape_ptr()[0] : 1, columns, columns, 1,
          device_of(array)};
}

data_set to_data_set(data_kind kind, std::span<const double> x, std::span<const double> weights) {
  if (kind == data_kind::observations) return observations{x};
  if (kind == data_kind::bins) return bins{x, weights};
  if (kind == data_kind::density) return density{x, weights};
  return counts{x, weights, kind == data_kind::open_counts};
}

}  // namespace

data_arrays to_arrays(const data_argument& part) {
  const auto& [name, x, weights] = part;
  if (!weights) return {data_kind::observations, rows_of(x)};
  const data_kind kind = name == "bins"          ? data_kind::bins
                         : name == "density"     ? data_kind::density
                         : name == "open_counts" ? data_kind::open_counts
                                                 : data_kind::counts;
  return {kind, rows_of(x), rows_of(*weights)};
}

std::vector<data_set> to_data_sets(const std::vector<data_argument>& parts) {
  std::vector<data_set> sets;
  for (const data_argument& part : parts) {
    const auto [kind, x, weights, starts] = to_arrays(part);
    if (x.device != host_memory || weights.device != host_memory)
      throw invalid_input("this call takes data in host memory");
    const bool weighted = kind != data_kind::observations;
    for (std::int64_t row = 0; row < (weighted ? weights.rows : x.rows); ++row) {
      sets.push_back(to_data_set(kind, std::span(x.row(weighted ? 0 : row).data, x.columns),
                                 std::span(weights.row(row).data, weights.columns)));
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
      candidates.push_back(
          axis::borrowed(name, {values->data(), values->size()}, device_of(*values)));
    } else {
      candidates.push_back(axis::parse(name + '=' + text.value_or("")));
    }
  }
  return candidates;
}

}  // namespace kullback::python
