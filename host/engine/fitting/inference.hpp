#pragma once

#include "host/engine/fitting/fit_setup.hpp"

namespace kullback {

/// Adds the log-likelihood, the information criteria and the G-test to a maximum-likelihood fit of
/// data that has a sample size.
void add_inference(fit_result& fit, const data_source& source, const cell_set& set,
                   const fit_setup& setup);

/// Charges a fit for more estimated parameters, in its criteria and its test.
void charge_parameters(fit_result& fit, int parameters);

}  // namespace kullback
