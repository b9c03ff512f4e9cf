#pragma once

#include <optional>
#include <string_view>

namespace kullback {

/// A measure's position in `measure::list`. Throws `invalid_input` for an unknown name.
int find_measure(std::string_view name);

/// What turns nats into the unit of `base`. Throws `invalid_input` for a base that is not above 1.
double units_per_nat(std::optional<double> base);

}  // namespace kullback
