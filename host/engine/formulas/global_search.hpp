#pragma once

#include "host/engine/formulas/guesses.hpp"

namespace kullback {

/// What the search knows of one data set.
struct explored_set {
  std::int64_t index;
  guesser guesses;
  std::vector<formula_descent> minima = {};  ///< The ends of descents, best first.
  std::vector<family::values> starts = {};   ///< To be tried in the next wave.
  /// A candidate that scored +inf, for want of any that did better; and whether it was at fault.
  family::values example = {};
  bool example_is_at_fault = true, collapsed = false, is_done = false;
};

/// Looks for each data set's least divergence, with no starting values. Each *wave* sweeps random
/// candidates, improves the best few one parameter at a time, and descends from them. Waves go on
/// until the best minimum has been reached several times.
class global_search {
 public:
  global_search(const defined_family& family, const fit_rules& fit, const cell_table& data)
      : family_(family), fit_(fit), data_(data) {}

  void run(formula_scorer& scorer, std::span<explored_set> sets, int most_waves) const;
  /// Whether a peak of the model has closed on a few observations.
  bool has_collapsed(const formula_descent& found) const;

 private:
  struct chain {
    explored_set* set;
    family::values theta;
    double value;
  };

  std::vector<chain> scatter(trial_runner& quick, std::span<explored_set> sets, int wave) const;
  void improve(trial_runner& quick, std::vector<chain>& chains) const;
  void descend(trial_runner& careful, const std::vector<chain>& chains) const;
  bool is_confirmed(const explored_set& set, int waves) const;

  const defined_family& family_;
  const fit_rules& fit_;
  cell_table data_;
};

/// A descent that is stuck in a minimum's basin does not outrank one that reached it.
inline double handicapped(const formula_descent& found) {
  return found.value +
         (found.state == formula_descent::phase::converged ? 0 : tolerance::defeated_gain);
}

}  // namespace kullback
