#pragma once

#include "kernels/interface/stages.hpp"

namespace kullback::cpu {

/// A `tabulator`.
std::optional<tabulation> tabulate(std::span<const double> observations, int threads);

}  // namespace kullback::cpu
