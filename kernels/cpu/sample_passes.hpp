#pragma once

#include <span>

#include "kernels/models/cells.hpp"

namespace kullback::cpu {

struct extent {
  double lower, upper;  ///< Both NaN if a value is not finite.
  bool whole;           ///< Whether no value has a fraction.
};

/// The passes over a data set's values that the host makes, whichever device scores it.
struct sample_passes {
  /// There must be a value.
  extent (*extent_of)(std::span<const double> values);
  /// This and `split` take finite values.
  void (*sort)(std::span<double> values);
  /// Copies those below the pivot to the front of `out`, and the rest behind. Returns how many.
  std::size_t (*split)(std::span<const double> values, double pivot, double* out);
  /// Each value with its count's share of the total. `log_x` is taken from `origin`, or is -inf if
  /// that is 0.
  void (*make_points)(const double* values, const double* counts, double total, double origin,
                      double log_weight, std::span<point> out);
};

/// Those of the widest instruction set at hand.
const sample_passes& passes();

}  // namespace kullback::cpu
