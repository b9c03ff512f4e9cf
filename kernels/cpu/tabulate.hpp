#pragma once

#include "kernels/interface/stages.hpp"

namespace kullback::cpu {

/// Sorts finite values. `spare` has as much room, and may be where they lie.
void sort_into(std::span<const double> values, double* sorted, double* spare, int threads);

/// A `tabulator`.
std::optional<tabulation> tabulate(std::span<const double> observations, int threads);

}  // namespace kullback::cpu
