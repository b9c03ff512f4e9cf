#include "host/engine/fitting/inference.hpp"

#include <cmath>

#include "host/engine/fitting/g_test.hpp"

namespace kullback {
namespace {

g_test test_fit(const fit_result& fit, const data_source& source, const fit_setup& setup) {
  family::values theta{{}, setup.report_alternative};
  for (int i = 0; i < setup.family.count(); ++i)
    theta.at[i] = fit.fitted.parameters.begin()[i].value;
  const model_evaluator model(setup.family, theta, setup.options.truncate);
  const double n = fit.sample_size;
  if (std::holds_alternative<bins>(source.data))
    return test_bins(model, bins_of(source.data, setup.family.discrete()), n);
  if (setup.family.discrete())
    return test_outcomes(model, source.outcomes, open_outcome(source.data), n);

  const std::int64_t count = setup.options.bins.value_or(default_bins(n));
  const g_test test = test_bins(model, equal_bins(source.outcomes, count), n);
  // Heavy tails put nearly everything in one equal bin, which leaves nothing to test.
  if (test.cells - 1 > setup.estimated) return test;
  return test_bins(model, quantile_bins(source.outcomes, count), n);
}

}  // namespace

void add_inference(fit_result& fit, const data_source& source, const cell_set& set,
                   const fit_setup& setup) {
  fit.log_likelihood = -fit.sample_size * (fit.divergence / setup.units_per_nat + set.entropy);
  fit.aic = fit.bic = -2 * fit.log_likelihood;
  if (fit.status != fit_status::not_converged) {
    const g_test test = test_fit(fit, source, setup);
    fit.g_statistic = test.statistic;
    fit.degrees_of_freedom = test.cells - 1;
  }
  charge_parameters(fit, setup.estimated);
}

void charge_parameters(fit_result& fit, int parameters) {
  fit.aic += 2 * parameters;
  fit.bic += parameters * std::log(fit.sample_size);
  fit.degrees_of_freedom = std::max(fit.degrees_of_freedom - parameters, 0.);
  fit.p_value = fit.degrees_of_freedom >= 1
                    ? chi_squared_tail(fit.g_statistic, fit.degrees_of_freedom)
                    : fit_result::none;
}

}  // namespace kullback
