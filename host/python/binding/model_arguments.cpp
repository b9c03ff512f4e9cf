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

data_set to_data_set(const data_arrays& arrays, std::int64_t set) {
  const auto row_of = [set](matrix_view<const double> rows) {
    return std::span(rows.row(rows.rows > 1 ? set : 0).data, rows.columns);
  };
  const std::span<const double> x = row_of(arrays.values), weights = row_of(arrays.weights);
  if (arrays.kind == data_kind::observations) return observations{x};
  if (arrays.kind == data_kind::bins) return bins{x, weights};
  if (arrays.kind == data_kind::density) return density{x, weights};
  if (arrays.kind == data_kind::censored) return censored{x, row_of(arrays.upper), weights};
  if (arrays.kind == data_kind::exposed) return exposed{x, row_of(arrays.exposure), weights};
  return counts{x, weights, arrays.kind == data_kind::open_counts};
}

}  // namespace

data_arrays to_arrays(const data_argument& part) {
  const auto& [name, x, weights, partners] = part;
  data_arrays arrays{data_kind::observations, rows_of(x)};
  if (weights) arrays.weights = rows_of(*weights);
  if (partners) {
    arrays.kind = name == "censored" ? data_kind::censored : data_kind::exposed;
    (name == "censored" ? arrays.upper : arrays.exposure) = rows_of(*partners);
  } else if (weights) {
    arrays.kind = name == "bins"          ? data_kind::bins
                  : name == "density"     ? data_kind::density
                  : name == "open_counts" ? data_kind::open_counts
                                          : data_kind::counts;
  }
  return arrays;
}

std::vector<data_set> to_data_sets(const std::vector<data_argument>& parts) {
  std::vector<data_set> sets;
  for (const data_argument& part : parts) {
    const data_arrays arrays = to_arrays(part);
    std::int64_t rows = 1;
    for (const auto& each : {arrays.values, arrays.weights, arrays.upper, arrays.exposure}) {
      if (each.device != host_memory) throw invalid_input("this call takes data in host memory");
      if (each.rows > 1 || (each.rows == 0 && each.columns > 0)) rows = each.rows;
    }
    for (std::int64_t row = 0; row < rows; ++row) sets.push_back(to_data_set(arrays, row));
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

fit_options to_fit_options(const options_argument& model, const parameters_argument& fixed,
                           double confidence) {
  fit_options options{.model = to_options(model), .confidence = confidence};
  for (const auto& [name, value] : fixed) options.fixed.emplace(name, value);
  return options;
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
