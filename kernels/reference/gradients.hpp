#pragma once

#include <vector>

#include "kernels/interface/histograms.hpp"

namespace kullback::reference {

/// A row of any type, as doubles.
std::vector<double> row_of(const any_input& rows, std::int64_t row);

/// Of what was saved, it reads only whether the row was masked or bad.
void differentiate_row(const gradient_job& job, std::int64_t row);

}  // namespace kullback::reference
