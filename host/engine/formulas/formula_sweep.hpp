#pragma once

#include "host/engine/formulas/formula_session.hpp"
#include "host/engine/sweep/bound_grid.hpp"

namespace kullback {

/// Sweeps a defined family into the table. A candidate that is at fault throws `invalid_input`.
/// `ridge_axes` are the parameters in which to descend from each best candidate, if any.
void sweep_formula(formula_session& session, const model_setup& setup, const bound_grid& grid,
                   const sweep_options& options, family::parameter_set ridge_axes,
                   matrix_view<double> table, running_summary* summaries);

}  // namespace kullback
