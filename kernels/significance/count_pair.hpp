#pragma once

#include "kernels/math/saddle_point.hpp"
#include "kullback/view.hpp"

// A pair is tested by a team: the lanes of a CPU's vector, or the threads of a GPU's warp. Each of
// its `size` lanes takes a bin, or one of the tables that the null hypothesis allows. A team has
//
//     V                      a thread's share of the lanes, as a `pack` or a double
//     first_lane()           which lane that share starts at
//     lanes_of(numbers)      a V from that many numbers
//     load(row, first)       the bins from `first` on, and zeros beyond the row's end
//     sum(V)                 over all the lanes
//     ballot(mask)           a bit for each lane
//
// All of its threads make the same calls to the last two, and get the same answers.

namespace kullback::counts_test {

/// Two rows of counts, or one and a model. Under the null hypothesis, x is n draws from an urn that
/// holds both rows; or, with replacement, from one that holds the model.
struct count_pair {
  vector_view<const double> x, y;  ///< x is the smaller sample.
  double n, m;                     ///< Their totals.
  bool model;
  bool swapped;  ///< Whether x is q.

  /// What the urn holds of a bin, and in all.
  template <class V>
  KULLBACK_HD V pooled(V in_x, V in_y) const {
    return model ? in_y : in_x + in_y;
  }
  KULLBACK_HD double pooled_total() const { return pooled(n, m); }
  /// The chance that a pooled observation is one of x's.
  KULLBACK_HD double share() const { return model ? 0 : n / (n + m); }
  template <class V>
  KULLBACK_HD V expected(V pooled) const {
    return pooled * (n / pooled_total());
  }

  /// A bin's part of G = 2 sum O log(O / E), with the linear terms that keep it from being
  /// negative.
  template <class V>
  KULLBACK_HD V deviance(V count, V pooled) const {
    const V mean = expected(pooled), own = math::deviance(count, mean, count - mean);
    return 2 * (model ? own : own + math::deviance(pooled - count, pooled - mean, mean - count));
  }
};

/// Each lane's number, from 0.
template <class Team>
KULLBACK_HD typename Team::V lane_numbers(const Team& team) {
  constexpr int lanes = math::traits<typename Team::V>::lanes;
  double numbers[lanes];
  for (int lane = 0; lane < lanes; ++lane) numbers[lane] = team.first_lane() + lane;
  return team.lanes_of(numbers);
}

}  // namespace kullback::counts_test
