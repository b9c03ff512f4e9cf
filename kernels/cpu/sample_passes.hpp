#pragma once

#include <span>

#include "kernels/models/cells.hpp"
#include "kernels/models/cells/point_rule.hpp"

namespace kullback {
class fine_bins;
}

namespace kullback::cpu {

struct extent {
  double lower, upper;  ///< Both NaN if a value is not finite.
  bool whole;           ///< Whether no value has a fraction.
};

/// The ends of some values, and the sums of their distances from a pivot and of the squares.
struct distance_sums {
  double least, greatest, sum, squares;
};

/// The passes over a data set's values that a CPU makes a vector at a time.
struct sample_passes {
  /// There must be a value.
  extent (*extent_of)(std::span<const double> values);
  /// This and `split` take finite values.
  void (*sort)(std::span<double> values);
  /// Copies those below the pivot to the front of `out`, and the rest behind. Returns how many.
  std::size_t (*split)(std::span<const double> values, double pivot, double* out);
  /// How many of the rising points are at most each value; none for NaN.
  void (*rank)(std::span<const double> values, std::span<const double> points, std::int32_t* out);
  void (*make_points)(const double* values, const double* counts, std::int64_t size,
                      const point_rule& rule, point* out);
  void (*take_logs)(double* values, std::int64_t size, double origin);
  distance_sums (*sum_distances)(std::span<const double> values, double pivot);
  /// The same where a distance is log(value / pivot), and with no ends.
  distance_sums (*sum_log_ratios)(std::span<const double> values, double pivot);
  /// Adds each value to its bin.
  void (*count)(std::span<const double> values, const fine_bins& bins, std::uint32_t* counts);
};

/// Those of the widest instruction set at hand.
const sample_passes& passes();

}  // namespace kullback::cpu
