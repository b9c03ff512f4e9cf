#pragma once

#include "kernels/interface/models.hpp"

namespace kullback::cpu {

/// The observations are finite.
tabulation tabulate(std::span<const double> observations, int threads);

}  // namespace kullback::cpu
