#pragma once

#include "kernels/measures/normalising.hpp"

// A sparse row is normalised once, in double precision whatever the type of the results.

namespace kullback::sparse {

/// The bins that hold weight, rising, with their stored masses. Every other bin has the mass
/// `background`, which is 0 without a pseudocount.
struct row {
  std::int64_t* bins = nullptr;
  double* masses = nullptr;
  std::int64_t size = 0;
  double background = 0;
};

/// Its high bits are the good ones.
KULLBACK_HD std::uint64_t fibonacci_hash(std::int64_t key) { return key * 0x9e3779b97f4a7c15ULL; }

/// The threads that share a row: on the CPU, one. Each takes the entries rank, rank + size, ...
struct one_thread {
  static constexpr int size = 1;
  static constexpr int rank() { return 0; }
  static double sum(double part) { return part; }
  static double max(double part) { return part; }
};

/// What is done to the weights of each row of an argument.
struct smoothing {
  std::int64_t bins;
  double pseudocount;
  bool keeps_logs;

  /// Turns the weights that `masses` holds into stored masses.
  KULLBACK_EITHER_SIDE
  template <class Team>
  KULLBACK_HD void normalise(Team team, row& weights) const {
    using measure::shifted_weight;
    measure::row_total total{0, 0};
    for (int attempt = 0; attempt < 2; ++attempt) {
      measure::compensated_sum<double> sum;
      const double factor = shifted_weight(1, 0, total.shift);
      // Four at a time, since each compensated addition waits for the one before.
      for (std::int64_t at = 4 * team.rank(); at < weights.size; at += 4 * team.size) {
        const auto weight = [&](int step) {
          return at + step < weights.size ? factor * weights.masses[at + step] : 0;
        };
        sum.add((weight(0) + weight(1)) + (weight(2) + weight(3)));
      }
      total.sum = team.sum(sum.value) + bins * shifted_weight(0, pseudocount, total.shift);
      if (attempt == 1 || (total.shift = measure::shift_for(total.sum)) == 0) break;
    }
    const double added = pseudocount, divisor = total.shift == 0 ? total.sum : math::not_a_number;
    for (std::int64_t at = team.rank(); at < weights.size; at += team.size) {
      double& own = weights.masses[at];
      const double mass = (own + added) / divisor;
      own =
          mass >= measure::mass_floor<double> ? mass : extreme_mass(own, added, total, keeps_logs);
    }
    weights.background = extreme_mass(0.0, pseudocount, total, keeps_logs);
  }
};

/// A pair's sum of terms, and the result that follows from it.
struct scored_pair {
  double sum;
  double result;
};

}  // namespace kullback::sparse
