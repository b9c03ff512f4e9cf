#pragma once

#include "kernels/interface/models.hpp"

namespace kullback::cpu {

tabulation tabulate(std::span<const double> observations);

}  // namespace kullback::cpu
