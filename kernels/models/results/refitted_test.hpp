#pragma once

#include "kernels/models/results/test_cells.hpp"
#include "kernels/models/search/starts.hpp"

// The G-test for continuous observations. Its statistic is chi-squared only for the model that fits
// its own cells best (Chernoff and Lehmann, 1954), and rounding moves that from the fit to the raw
// values. So the model is refitted on the cells, by Fisher scoring.

namespace kullback {

/// The normal equations of one step of Fisher scoring.
template <int most>
class scoring_step {
 public:
  using direction = basic_direction<most>;

  KULLBACK_HD explicit scoring_step(int size) : size_(size) {}

  /// `slopes` are those of the log of the expected count.
  KULLBACK_HD void add(double observed, double expected, const direction& slopes) {
    for (int i = 0; i < size_; ++i) {
      score_[i] += (observed - expected) * slopes[i];
      information_[i] = information_[i].moved(expected * slopes[i], slopes);
    }
  }

  /// Finds the step, and returns the fall in the statistic that it promises. A direction that the
  /// cells cannot tell from the others is left alone.
  KULLBACK_HD double solve(direction& step) {
    direction own, inverse;
    for (int i = 0; i < size_; ++i) own[i] = information_[i][i];
    double gain = 0;
    for (int i = 0; i < size_; ++i) {
      if (!(information_[i][i] > 1e-6 * own[i])) continue;
      inverse[i] = 1 / information_[i][i];
      gain += score_[i] * score_[i] * inverse[i];
      for (int k = i + 1; k < size_; ++k) {
        const double factor = information_[k][i] * inverse[i];
        information_[k] = information_[k].moved(-factor, information_[i]);
        score_[k] -= factor * score_[i];
      }
    }
    for (int i = size_; i-- > 0;) {
      step[i] = score_[i];
      for (int k = i + 1; k < size_; ++k) step[i] -= information_[i][k] * step[k];
      step[i] = inverse[i] > 0 ? step[i] * inverse[i] : 0;
    }
    return gain;
  }

 private:
  int size_;
  direction score_, information_[most];
};

template <int most>
class refitted_test {
 public:
  using direction = basic_direction<most>;
  using descent = basic_descent<most>;

  KULLBACK_HD refitted_test(const fit_job& job, const descent& found) : job_(job), found_(found) {
    for (int axis = 0; axis < found.space.free; ++axis) {
      if (found.boundary.open[axis] == opening::none) axes_[size_++] = axis;
    }
    // The search held a parameter with a kink on an observation, but on cells it is as any other.
    const int kinked = job.fit.family.kinked;
    if (kinked >= 0 && !job.fit.fixed.has(kinked)) axes_[size_++] = kink;
  }

  KULLBACK_HD g_test run() {
    // A step that promises less than this is taken on trust.
    constexpr double small_gain = 0.5;
    constexpr int most_trials = 20;
    direction at, step;
    g_test best{math::infinity};
    for (int trial = 0; trial < most_trials; ++trial) {
      scoring_step<most> equations(size_);
      const g_test test = evaluate(at.moved(1, step), equations);
      if (trial > 0 && !(test.statistic < best.statistic)) {
        step = direction().moved(0.25, step);
        continue;
      }
      const double fall = best.statistic - test.statistic;
      best = test;
      at = at.moved(1, step);
      const double gain = equations.solve(step);
      if (gain < small_gain) best.statistic = math::max(test.statistic - gain, 0.);
      if (!(gain >= small_gain && gain < math::infinity &&
            fall > small_gain / 10 + 1e-4 * test.statistic))
        break;
    }
    return {correction_ * best.statistic, best.cells};
  }

 private:
  static constexpr int kink = -1;
  static constexpr double reach = 1e-5;

  KULLBACK_HD double centre() const { return job_.facts[found_.set].centre; }

  KULLBACK_HD_OUTLINED law model_at(const direction& at) const {
    direction position = found_.position;
    for (int i = 0; i < size_; ++i) {
      if (axes_[i] != kink) position = position.moved(at[i], found_.local.axes[axes_[i]]);
    }
    family::values theta = found_.space(position);
    if (size_ > 0 && axes_[size_ - 1] == kink) {
      const int i = job_.fit.family.kinked;
      const family::moments& data = job_.cells.sets[found_.set].moments;
      theta.at[i] = link_at(theta[i], job_.fit.family.parameters[i], data)(at[size_ - 1]);
    }
    const auto [lower, upper] = job_.rules.covered;
    return {job_.fit.family, theta, {lower - centre(), upper - centre()}, job_.rules.truncated};
  }

  KULLBACK_HD_OUTLINED g_test evaluate(const direction& at, scoring_step<most>& equations) {
    // So many cells share the cost of preparing each model.
    constexpr int at_once = 16;
    const tally& sample = job_.tallies[found_.set];
    range room = job_.rules.covered;
    const family_traits& family = job_.fit.family;
    if (family.kinked >= 0 && !family.kinks_at_observations) room.lower = sample.values[0];
    if (family.parameters[0].role == family::role::threshold)
      room.lower = math::max(room.lower, job_.fit.given());
    // A formula's support may end on either of the outermost observations.
    if (family.has_moving_ends) room = {sample.values[0], sample.values[sample.size - 1]};
    test_cells cells(sample, job_.rules.bins, room);
    const double total = cells.total();
    g_test test{0, 0};
    double mean_terms = 0;
    while (!cells.done()) {
      job_.host.checkpoint();
      double edges[at_once + 1], counts[at_once], masses[at_once], moved[at_once];
      int size = 0;
      for (; size < at_once && !cells.done(); ++size) {
        const bin cell = cells.next();
        edges[size] = cell.lower - centre();
        edges[size + 1] = cell.upper - centre();
        counts[size] = cell.count;
      }
      model_at(at).log_masses(edges, masses, size);
      direction slopes[at_once];
      for (int axis = 0; axis < size_; ++axis) {
        direction beside = at;
        beside[axis] += reach;
        model_at(beside).log_masses(edges, moved, size);
        for (int i = 0; i < size; ++i) slopes[i][axis] = (moved[i] - masses[i]) / reach;
      }
      for (int i = 0; i < size; ++i) {
        test.statistic += 2 * counts[i] * (math::log(counts[i] / total) - masses[i]);
        equations.add(counts[i], total * math::exp(masses[i]), slopes[i]);
        mean_terms += cells.mean_term(counts[i]);
      }
      test.cells += size;
    }
    correction_ = test.cells / mean_terms;
    return test;
  }

  const fit_job& job_;
  const descent& found_;
  int axes_[most] = {}, size_ = 0;
  double correction_ = 1;
};

}  // namespace kullback
