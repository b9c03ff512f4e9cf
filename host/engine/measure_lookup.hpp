#pragma once

#include <optional>
#include <string_view>

#include "kernels/comparison.hpp"
#include "kullback/measure.hpp"

namespace kullback {

/// Throws `invalid_input` for an unknown name, or a parameter outside its domain.
measure_choice choose_measure(std::string_view name);
/// Its position in `measure::list` alone, for sweeps and fits, whose measures have no parameter.
inline int find_measure(std::string_view name) { return choose_measure(name).index; }
const measure_info& describe_measure(measure_choice chosen);

/// What turns nats into the unit of `base`. Throws `invalid_input` for a base that is not above 1.
double units_per_nat(std::optional<double> base);

}  // namespace kullback
