#pragma once

#include "kernels/reference/formulas/written.hpp"
#include "kullback/terms.hpp"

namespace kullback::reference {

/// The outcomes in `covered`, in rising order, at which a part of the formula changes sign or a
/// term has a peak. They are found by scanning every scale up to `reach`, and on while the whole
/// still rises. Between two of them the formula has no peak.
std::vector<long double> turning_points(written_formula& density, range covered, long double reach);

}  // namespace kullback::reference
