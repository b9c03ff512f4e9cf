#include "host/engine/models/sharing.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace kullback {
namespace {

/// These bound the memory for sums, and the time that each candidate spends on a series.
constexpr std::int64_t most_sums = 1 << 20, most_nodes = 512;

/// Each data set's sums at these values of the first parameter.
std::vector<double> sums_at(model_kernels& kernels, sweep_job job, axis_view first) {
  std::vector<double> sums(job.data.sets.size() * first.size);
  std::fill_n(job.grid.axes, max_parameters, axis_view{});
  first.stride = 1;
  job.grid.axes[0] = first;
  job.grid.candidates = first.size;
  job.sums_only = true;
  job.divergences = sums.data();
  kernels.sweep(job);
  return sums;
}

/// Turns values at the Chebyshev nodes into the coefficients of the series through them.
class chebyshev_transform {
 public:
  explicit chebyshev_transform(std::int64_t size) : size_(size), cosines_(4 * size) {
    for (std::int64_t i = 0; i <= size; ++i) {
      const double cosine =
          std::cos(std::numbers::pi / 2 * static_cast<double>(i) / static_cast<double>(size));
      cosines_[i] = cosines_[(4 * size - i) % (4 * size)] = cosine;
      cosines_[2 * size - i] = cosines_[2 * size + i] = -cosine;
    }
  }

  double node(std::int64_t index) const { return cosines_[2 * index + 1]; }

  void operator()(const double* values, double* coefficients) const {
    for (std::int64_t k = 0; k < size_; ++k) {
      double sum = 0;
      for (std::int64_t j = 0, angle = k; j < size_; ++j) {
        sum += values[j] * cosines_[angle];
        angle += angle + 2 * k < 4 * size_ ? 2 * k : 2 * k - 4 * size_;
      }
      coefficients[k] = sum * (k == 0 ? 1 : 2) / static_cast<double>(size_);
    }
  }

 private:
  std::int64_t size_;
  std::vector<double> cosines_;
};

/// The sums are analytic, so their coefficients fall geometrically and the last few measure the
/// error; they show the sums' own rounding too. A fiftieth of the sweep's bound is allowed.
bool converged(std::span<const double> values, std::span<const double> coefficients) {
  const auto [least, greatest] = std::minmax_element(values.begin(), values.end());
  double error = 1e-15 * std::max(-*least, *greatest);
  for (const double coefficient : coefficients.last(4)) error += std::abs(coefficient);
  return error < 2e-13 + 2e-12 * std::max(*least, 0.);
}

}  // namespace

sum_sharing::sum_sharing(const family_entry& family, const sweep_job& job, range first)
    : job_(job), distinct_(job.grid.candidates) {
  for (const cell_set& set : job.data.sets) plain_ &= set.plain;
  plain_ &= family.from_moments || family.anchored || family.has_shared_term;
  if (!plain_) return;
  distinct_ = family.from_moments ? 0 : family.shares_by_first ? job.grid.axes[0].size : 1;
  if (distinct_ <= 1 || family.has_trials() || first.lower < 1e-100 || first.upper > 1e100) return;

  // Shared terms are positive and need a relative accuracy, which their logarithm gives.
  series_.given =
      family.has_shared_term ? shared_sums::form::log_series : shared_sums::form::series;
  series_.centre = std::log(first.upper * first.lower) / 2;
  series_.radius = std::log(first.upper / first.lower) / 2 + 1e-3;
  // What smooth data needs, in whole vectors.
  const auto nodes = 8 * static_cast<std::int64_t>(std::ceil(1.5 + 2.5 * series_.radius));
  if (worth_interpolating(nodes)) nodes_ = nodes;
}

bool sum_sharing::worth_interpolating(std::int64_t nodes) const {
  const std::int64_t cells = std::ssize(job_.data.points) / std::ssize(job_.data.sets);
  // The transform takes nodes^2 steps, and each value one for each node.
  return nodes <= most_nodes && 2 * nodes <= distinct_ && nodes <= 4 * cells &&
         8 * nodes * nodes / cells <= distinct_;
}

shared_sums sum_sharing::interpolate(model_kernels& kernels, const sweep_job& job,
                                     std::vector<double>& coefficients) const {
  for (std::int64_t nodes = nodes_; nodes > 0 && worth_interpolating(nodes); nodes *= 2) {
    const chebyshev_transform transform(nodes);
    std::vector<double> at(nodes);
    for (std::int64_t i = 0; i < nodes; ++i)
      at[i] = std::exp(series_.centre + series_.radius * transform.node(i));
    std::vector<double> sums = sums_at(kernels, job, {at.data(), nodes, nodes});
    if (series_.given == shared_sums::form::log_series) {
      for (double& sum : sums) sum = std::log(sum);
    }

    coefficients.resize(sums.size());
    bool accurate = true;
    for (std::int64_t first = 0; accurate && first < std::ssize(sums); first += nodes) {
      transform(&sums[first], &coefficients[first]);
      accurate = converged(std::span(sums).subspan(first, nodes),
                           std::span(coefficients).subspan(first, nodes));
    }
    if (accurate) return {series_.given, coefficients, nodes, series_.centre, series_.radius};
  }
  return {};
}

void sum_sharing::sweep(model_kernels& kernels) const {
  const bool tabled = distinct_ <= most_sums && 2 * distinct_ <= job_.grid.candidates;
  if (!plain_ || !kernels.shares_sums() || (!tabled && nodes_ == 0)) return kernels.sweep(job_);

  const std::int64_t sets = std::ssize(job_.data.sets);
  const std::int64_t per_set = std::max<std::int64_t>(tabled ? distinct_ : most_nodes, 1);
  for (std::int64_t first = 0; first < sets; first += most_sums / per_set) {
    sweep_job pass = job_;
    pass.data.sets = job_.data.sets.subspan(first, std::min(most_sums / per_set, sets - first));
    pass.best = job_.best.subspan(first, pass.data.sets.size());
    if (job_.divergences != nullptr) pass.divergences += first * job_.grid.candidates;

    std::vector<double> coefficients, table;
    pass.shared = interpolate(kernels, pass, coefficients);
    if (tabled) {
      const axis_view& axis = job_.grid.axes[0];
      table = distinct_ == 0
                  ? std::vector<double>(pass.data.sets.size())
                  : sums_at(kernels, pass, distinct_ == 1 ? axis_view{.last = axis[0]} : axis);
      pass.shared = {shared_sums::form::table, table, per_set};
    }
    kernels.sweep(pass);
  }
}

}  // namespace kullback
