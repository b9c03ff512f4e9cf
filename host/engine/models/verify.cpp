#include <algorithm>
#include <cmath>

#include "host/engine/context_state.hpp"
#include "host/engine/fail.hpp"
#include "host/engine/fit/rounded_sample.hpp"
#include "host/engine/models/data_group.hpp"
#include "host/engine/models/model_setup.hpp"
#include "host/engine/sweep/bound_grid.hpp"
#include "host/engine/sweep/divergences.hpp"
#include "host/engine/verifying.hpp"
#include "kullback/fit.hpp"

namespace kullback {
namespace {

/// The reference takes a microsecond or more for each.
constexpr double cell_visits_to_verify = 1e6;

void record_divergence(verification& report, std::int64_t index, double found, double exact,
                       const model_setup& setup) {
  // A defined family's total and each of its masses may be off by 1e-9.
  const bool defined = setup.family.defined != nullptr;
  if (setup.rooted) found *= found, exact *= exact;
  record(
      report, index, found, exact,
      (defined ? 2e-9 : 1e-10) * std::abs(exact) + (defined ? 2e-9 : 1e-11) * setup.units_per_nat);
}

/// Counted in points.
double visits_per_candidate(context& reference, const data_set& data, const model_setup& setup) {
  stage_session session(*reference.internals().choose({}).models, {});
  const data_batch batch = std::span(&data, 1);
  const cell_table cells =
      data_group(session, batch_reader(batch), 0, 1).make_cells(setup.rules, false).cells;
  const std::int64_t normalising = setup.family.defined != nullptr ? 5000 : 0;
  return static_cast<double>(
      std::max<std::int64_t>(1, normalising + cells.most_points + 20 * cells.most_intervals));
}

std::vector<std::int64_t> candidates_to_check(const grid_view& grid, std::int64_t best,
                                              std::int64_t sample) {
  std::vector<std::int64_t> chosen = sample_indices(grid.candidates, sample);
  chosen.push_back(best);
  for (const axis_view& values : grid.axes) {
    if (values.index_of(best) > 0) chosen.push_back(best - values.stride);
    if (values.index_of(best) + 1 < values.size) chosen.push_back(best + values.stride);
  }
  std::sort(chosen.begin(), chosen.end());
  chosen.erase(std::unique(chosen.begin(), chosen.end()), chosen.end());
  return chosen;
}

}  // namespace

verification verify_sweep(context& context, const data_set& data, std::string_view family,
                          const grid& grid, const sweep_options& options,
                          const sweep_result& result) {
  const model_setup setup(family, options.model);
  bound_grid bound(setup.family, grid, options.paired);
  if (common_device({bound.device(), options.divergences_device}) != host_memory)
    fail("the grid and the divergences to verify must be in host memory");
  bound.check_values(nullptr);
  const std::int64_t candidates = bound.view.candidates;
  if (result.best_index < 0 || result.best_index >= candidates)
    fail("the result to verify has no candidate of this grid");
  if (!options.divergences.empty() && std::ssize(options.divergences) != candidates)
    fail("the divergences to verify are not one for each candidate");
  kullback::context reference("reference", {.progress = context.options().progress});
  const double visits = visits_per_candidate(reference, data, setup);
  const auto chosen = candidates_to_check(
      bound.view, result.best_index, static_cast<std::int64_t>(cell_visits_to_verify / visits) + 4);
  kullback::grid sample;
  for (int i = 0; i < setup.family.count(); ++i) {
    std::vector<double> values;
    values.reserve(chosen.size());
    for (const std::int64_t candidate : chosen) values.push_back(bound[candidate][i]);
    sample.emplace_back(std::string(setup.family.parameter(i, bound.alternative)),
                        std::move(values));
  }
  const sweep_options paired{options.model, true};
  const std::vector<double> exact = divergences_of(reference, data, family, sample, paired);

  // Divergences that the sweep did not keep are computed again where it ran.
  std::vector<double> found;
  if (options.divergences.empty()) {
    kullback::context same(context.last_device(), context.options());
    found = divergences_of(same, data, family, sample, paired);
  }
  verification report{.total = candidates};
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    const std::int64_t index = chosen[i];
    const double value = index == result.best_index ? result.divergence
                         : found.empty()            ? options.divergences[index]
                                                    : found[i];
    // A candidate that beats the reported best is as wrong as the margin by which it does.
    record_divergence(report, index, std::max(value, result.divergence), exact[i], setup);
    if (value < result.divergence) {
      --report.checked;
      record_divergence(report, index, value, exact[i], setup);
    }
  }
  return report;
}

verification verify_fit(const data_set& data, const fit_options& options,
                        const fit_result& result) {
  if (result.status == fit_status::failed) fail("a fit that failed cannot be verified");
  grid fitted;
  for (const auto& [name, value] : result.fitted.parameters)
    fitted.emplace_back(std::string(name), std::vector{value});
  context reference("reference");
  model_options model = options.model;
  model.truncate = result.fitted.truncate;
  const auto rounded =
      result.rounded ? std::optional(rounded_sample(reference, data, model)) : std::nullopt;
  const double exact =
      sweep(reference, rounded ? rounded->cells() : data, result.fitted.family, fitted, {model})
          .divergence;
  verification report{.total = 1};
  record_divergence(report, 0, result.divergence, exact, model_setup(result.fitted.family, model));
  return report;
}

}  // namespace kullback
