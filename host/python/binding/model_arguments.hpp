#pragma once

#include "host/python/binding/arrays.hpp"
#include "kullback/fit.hpp"

namespace kullback::python {

/// In host or CUDA memory.
using resident_doubles = nb::ndarray<const double, nb::c_contig>;

/// The kind of data; its observations, values, edges, x or lower limits; its weights; and its upper
/// limits or exposures. Any but edges and x may have a row for each data set.
using data_argument = std::tuple<std::string_view, resident_doubles,
                                 std::optional<resident_doubles>, std::optional<resident_doubles>>;
using range_argument = std::optional<std::tuple<double, double>>;
using parameters_argument = std::vector<std::tuple<std::string_view, double>>;
/// A family, its parameters and its truncation.
using model_argument = std::tuple<std::string_view, parameters_argument, range_argument>;
/// The measure, base, truncation and number of bins.
using options_argument =
    std::tuple<std::string, std::optional<double>, range_argument, std::optional<std::int64_t>>;
/// Each axis's name, with its values or the text of its range.
using grid_argument = std::vector<
    std::tuple<std::string, std::optional<resident_doubles>, std::optional<std::string>>>;

/// The results borrow from the arguments.
data_arrays to_arrays(const data_argument& part);
/// Of parts in host memory.
std::vector<data_set> to_data_sets(const std::vector<data_argument>& parts);
model to_model(const model_argument& argument);
model_options to_options(const options_argument& argument);
fit_options to_fit_options(const options_argument& model, const parameters_argument& fixed,
                           double confidence);
grid to_grid(const grid_argument& axes);

}  // namespace kullback::python
