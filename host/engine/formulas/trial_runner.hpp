#pragma once

#include <functional>
#include <optional>

#include "kernels/interface/models.hpp"
#include "kernels/models/search/descent.hpp"

namespace kullback {

using formula_descent = basic_descent<max_parameters>;
using formula_coordinates = basic_coordinates<max_parameters>;

/// Candidates that a search asks about, of any data sets, which are scored together.
class trial_runner {
 public:
  trial_runner(trial_scorer& scorer, int most_panels)
      : scorer_(scorer), list_{{}, {}, most_panels} {}

  void add(std::int64_t set, const family::values& theta) {
    list_.candidates.push_back(theta);
    list_.sets.push_back(static_cast<std::int32_t>(set));
  }
  /// Scores what was added since the last call. A candidate at fault is one that a search may not
  /// take, and scores +inf.
  std::span<const double> score();
  /// Of the last call.
  const family::values& candidate(std::size_t index) const { return scored_[index]; }
  bool was_at_fault(std::size_t index) const { return at_fault_[index]; }

  /// Runs descents to their ends, side by side. Every few rounds it gives up those for which
  /// `is_hopeless(descent, its fall over those rounds)`.
  void descend(std::span<formula_descent* const> descents,
               const std::function<bool(const formula_descent&, double)>& is_hopeless = {});
  /// Moves a descent's position by Nelder and Mead's method, which needs no derivative. Returns
  /// whether the simplex shrank to a point.
  bool shrink_simplex(formula_descent& found, double size);

 private:
  trial_scorer& scorer_;
  trial_list list_;
  std::vector<family::values> scored_;
  std::vector<double> scores_;
  std::vector<bool> at_fault_;
};

}  // namespace kullback
