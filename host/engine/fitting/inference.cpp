#include "host/engine/fitting/inference.hpp"

#include <cmath>

#include "host/engine/fitting/g_test.hpp"

namespace kullback {
namespace {

g_test test_fit(const fit_result& fit, const data_set& data, const cell_store& store,
                const cell_set& set, const fit_setup& setup, double centre) {
  family::values theta{{}, setup.report_alternative};
  for (int i = 0; i < setup.family.count(); ++i)
    theta.at[i] = fit.fitted.parameters.begin()[i].value;
  const model_evaluator model(setup.family, theta, setup.options.truncate);
  const double n = fit.sample_size;
  if (std::holds_alternative<bins>(data))
    return test_bins(model, bins_of(data, setup.family.discrete()), n);

  std::vector<bin> cells;
  if (set.estimated) {
    const auto test_on = [&](auto binning) {
      cells = binning(store.points_of(set), setup.options.bins.value_or(default_bins(n)));
      for (bin& cell : cells)
        cell = {cell.lower + centre, cell.upper + centre, std::round(cell.count * n)};
      return test_bins(model, cells, n);
    };
    // Heavy tails put nearly everything in one equal bin, which leaves nothing to test.
    const g_test test = test_on(equal_bins);
    return test.cells - 1 > setup.estimated ? test : test_on(quantile_bins);
  }
  cells.reserve(set.cells());
  for (const point& seen : store.points_of(set))
    cells.push_back({seen.at.x, seen.at.x + 1, std::round(seen.weight * n)});
  for (const interval& seen : store.intervals_of(set))
    cells.push_back({seen.lower.x, seen.upper.x, std::round(seen.weight * n)});
  return test_outcomes(model, cells, open_outcome(data), n);
}

}  // namespace

void add_inference(fit_result& fit, const data_set& data, const cell_store& store,
                   const cell_set& set, const fit_setup& setup, double centre) {
  fit.log_likelihood = -fit.sample_size * (fit.divergence / setup.units_per_nat + set.entropy);
  fit.aic = fit.bic = -2 * fit.log_likelihood;
  if (fit.status != fit_status::not_converged) {
    const g_test test = test_fit(fit, data, store, set, setup, centre);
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
