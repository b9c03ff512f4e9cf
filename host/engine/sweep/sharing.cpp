#include "host/engine/sweep/sharing.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "kernels/interface/summary.hpp"

namespace kullback {
namespace {

/// These bound the memory for sums, and the time that each candidate spends on a series.
constexpr std::int64_t most_sums = 1 << 20, most_nodes = 512;

/// Each data set's sums at these values of the first parameter, in the back end's memory.
double* sums_at(model_kernels& kernels, sweep_job job, axis_view first) {
  std::fill_n(job.grid.axes, max_parameters, axis_view{});
  first.stride = 1;
  job.grid.axes[0] = first;
  job.grid.candidates = first.size;
  job.sums_only = true;
  job.summaries = nullptr;
  job.divergences = kernels.stages().reserve<double>(scratch::sums, job.data.size * first.size);
  job.divergences_on_host = false;
  kernels.sweep(job);
  return job.divergences;
}

/// The cosines of 4 * `nodes` equal angles, and then the parameter at each Chebyshev node.
std::vector<double> cosines_and_nodes(std::int64_t nodes, const shared_sums& series) {
  std::vector<double> table(5 * nodes);
  for (std::int64_t i = 0; i <= nodes; ++i) {
    const double cosine =
        std::cos(std::numbers::pi / 2 * static_cast<double>(i) / static_cast<double>(nodes));
    table[i] = table[(4 * nodes - i) % (4 * nodes)] = cosine;
    table[2 * nodes - i] = table[2 * nodes + i] = -cosine;
  }
  for (std::int64_t i = 0; i < nodes; ++i)
    table[4 * nodes + i] = std::exp(series.centre + series.radius * table[2 * i + 1]);
  return table;
}

}  // namespace

double sum_sharing::bytes_for(const grid_view& grid, std::int64_t sets) {
  const double each = grid.axes[0].size < grid.candidates ? grid.axes[0].size
                                                          : std::min(grid.candidates, most_nodes);
  return 2 * sizeof(double) * std::min<double>(most_sums, static_cast<double>(sets) * each);
}

sum_sharing::sum_sharing(const family_traits& family, bool only_likelihood, const grid_view& grid,
                         range first, std::int64_t points)
    : points_(std::max<std::int64_t>(points, 1)), distinct_(grid.candidates) {
  using sums = family_traits::sums;
  if (!only_likelihood || family.likelihood_sums == sums::by_candidate) return;
  distinct_ = family.likelihood_sums == sums::none  ? 0
              : family.likelihood_sums == sums::one ? 1
                                                    : grid.axes[0].size;
  tabled_ = distinct_ <= most_sums && 2 * distinct_ <= grid.candidates;
  if (distinct_ <= 1 || family.has_trials() || family.kinked == 0 || first.lower < 1e-100 ||
      first.upper > 1e100)
    return;

  // Positive sums need a relative accuracy, which their logarithm gives.
  series_.given =
      family.sums_are_positive ? shared_sums::form::log_series : shared_sums::form::series;
  series_.centre = std::log(first.upper * first.lower) / 2;
  series_.radius = std::log(first.upper / first.lower) / 2 + 1e-3;
  // What smooth data needs, in whole vectors.
  const auto nodes = 8 * static_cast<std::int64_t>(std::ceil(1.5 + 2.5 * series_.radius));
  if (worth_interpolating(nodes)) nodes_ = nodes;
}

bool sum_sharing::worth_interpolating(std::int64_t nodes) const {
  // The transform takes nodes^2 steps, and each value one for each node.
  return nodes <= most_nodes && 2 * nodes <= distinct_ && nodes <= 4 * points_ &&
         8 * nodes * nodes / points_ <= distinct_;
}

shared_sums sum_sharing::interpolate(model_kernels& kernels, const sweep_job& job) const {
  stage_runner& stages = kernels.stages();
  const std::int64_t sets = job.data.size;
  for (std::int64_t nodes = nodes_; nodes > 0 && worth_interpolating(nodes); nodes *= 2) {
    const std::vector<double> on_host = cosines_and_nodes(nodes, series_);
    const double* cosines = stages.bring<double>(scratch::nodes, on_host);
    const series_job series{job.data.sets, nodes, cosines,
                            sums_at(kernels, job, {cosines + 4 * nodes, nodes, nodes}),
                            stages.reserve<double>(scratch::coefficients, sets * nodes)};
    if (series_.given == shared_sums::form::log_series)
      stages.run(take_logarithms{series}, sets, nodes, 0);
    stages.run(expand_series{series}, sets, nodes, nodes / 16);
    stages.run(check_series{series}, sets, 1, nodes / 16);
    if (stages.take_census().inaccurate == 0)
      return {series_.given, series.coefficients, nodes, series_.centre, series_.radius};
  }
  return {};
}

void sum_sharing::sweep(model_kernels& kernels, const sweep_job& job) const {
  if (!shares() || !kernels.shares_sums()) return kernels.sweep(job);

  const std::int64_t per_set = std::max<std::int64_t>(tabled_ ? distinct_ : most_nodes, 1);
  for (std::int64_t first = 0; first < job.data.size; first += most_sums / per_set) {
    sweep_job pass = job;
    pass.data.sets += first;
    pass.data.size = std::min(most_sums / per_set, job.data.size - first);
    pass.best += first;
    if (job.summaries != nullptr) pass.summaries += first;
    if (job.divergences != nullptr) pass.divergences += first * job.grid.candidates;

    pass.shared = interpolate(kernels, pass);
    if (tabled_) {
      // A sum that is the same for all candidates is given no parameter.
      const bool by_first = per_set == job.grid.axes[0].size;
      pass.shared = {shared_sums::form::table,
                     sums_at(kernels, pass, by_first ? job.grid.axes[0] : axis_view{}), per_set};
    }
    kernels.sweep(pass);
  }
}

}  // namespace kullback
