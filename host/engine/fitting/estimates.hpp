#pragma once

#include "host/engine/fitting/fit_setup.hpp"
#include "kernels/models/descent.hpp"

namespace kullback {

/// Reads a descent's end as a fit: status, parameters, boundary, standard errors and intervals.
/// `centre` is how far the data was moved, and `sample_size` is NaN where errors have no meaning.
fit_result read_estimates(const descent& found, const cell_store& store, const fit_setup& setup,
                          double centre, double sample_size);

/// Restates a fit of the simpler family that `setup`'s tends to as a boundary of that family.
void restate_as_limit(fit_result& simpler, const fit_setup& setup, std::string_view meaning);

}  // namespace kullback
