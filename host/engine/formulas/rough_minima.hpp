#pragma once

#include "host/engine/formulas/guesses.hpp"
#include "kernels/models/results/records.hpp"

namespace kullback {

/// A descent's end, with what Newton's method cannot tell of it.
struct settled_minimum {
  formula_descent found;
  /// Parameters that it no longer moves, because they run to an end of their domains.
  drifts ways = {};
  /// One that it no longer moves because the formula is at fault just beyond; or -1.
  int at_wall = -1;
};

/// Takes one more Newton step from a smooth minimum, on slopes that are right to the fourth order.
void sharpen(trial_runner& scores, formula_descent& found);

/// About the error in a candidate's divergence.
using rounding_function = std::function<double(const family::values&)>;

/// Looks again at a minimum that may lie on a corner, against a wall of +inf, or where rounding has
/// stopped a run towards a boundary. `sample_size` is NaN where errors have no meaning.
settled_minimum settle(trial_runner& scores, const guesser& guesses, const formula_descent& found,
                       bool has_kinks, double sample_size, const rounding_function& rounding_at);

}  // namespace kullback
