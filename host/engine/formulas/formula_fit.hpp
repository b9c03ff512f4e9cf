#pragma once

#include "host/engine/fit/fit_setup.hpp"
#include "host/engine/formulas/formula_session.hpp"

namespace kullback {

/// Fits a defined family to the data sets from `first` up to `end`, into their columns of the
/// table.
void fit_formula(formula_session& session, const fit_setup& setup, std::int64_t first,
                 std::int64_t end, matrix_view<double> table);

/// What `auto` is told of that.
workload work_of_formula(const batch_reader& batch, const fit_setup& setup);

}  // namespace kullback
