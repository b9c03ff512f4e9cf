#pragma once

#include "kernels/math/urn.hpp"
#include "kernels/measures/stored_mass.hpp"
#include "kernels/significance/count_pair.hpp"

// What sampling does to a measure's sum of terms. Infinite terms are left out throughout.

namespace kullback::counts_test {

template <class Team, class Measure>
class sampling_noise {
  using V = typename Team::V;

 public:
  KULLBACK_HD sampling_noise(const Team& team, const count_pair& pair, Measure measure,
                             double pseudocount)
      : team_(team),
        pair_(pair),
        measure_(measure),
        pseudocount_(pseudocount),
        x_scale_(1 / (pair.n + pseudocount * static_cast<double>(pair.x.size))),
        y_scale_(1 / (pair.m + pseudocount * static_cast<double>(pair.x.size))) {}

  /// The mean of the sum under the null hypothesis.
  KULLBACK_HD_OUTLINED double null_mean() const {
    using namespace math;
    V sum = 0;
    for (std::int64_t first = 0; first < pair_.x.size; first += Team::size) {
      const V pooled = pair_.pooled(team_.load(pair_.x, first), team_.load(pair_.y, first));
      const math::urn<V> counts(pooled, pair_.pooled_total(), pair_.n, pair_.model);
      const auto wide = counts.variance >= least_wide;
      sum += select(within_row(first), mean_term(counts, pooled, wide), V(0));
    }
    return team_.sum(sum);
  }

  struct estimate {
    double sum, variance;
  };

  /// The observed sum, with its counts `raised`, and its variance by the delta method.
  KULLBACK_HD_OUTLINED estimate observed() const {
    using namespace math;
    constexpr double step = 1e-4;
    V sum = 0, slopes[2] = {0, 0}, squares[2] = {0, 0};
    for (std::int64_t first = 0; first < pair_.x.size; first += Team::size) {
      const V in_x = team_.load(pair_.x, first), in_y = team_.load(pair_.y, first);
      const V excess = in_x - pair_.expected(pair_.pooled(in_x, in_y));
      const V x = x_mass(raised(in_x, -excess));
      const V y = y_mass(pair_.model ? in_y : raised(in_y, excess));
      // One call in a loop, since a term is long. Only the lowering of a mass keeps it within 1.
      const V xs[] = {x * (1 - step), x, x, x_mass(in_x)},
              ys[] = {y, y * (1 - step), y, y_mass(in_y)};
      V terms[4];
      for (int which = 0; which < 4; ++which) terms[which] = term(xs[which], ys[which]);
      // An empty bin that makes a term infinite counts only once it has been raised in full.
      const auto finite =
          within_row(first) && terms[2] < infinity && (terms[3] < infinity || abs(excess) >= 3);
      sum += select(finite, terms[2], V(0));
      for (int side = 0; side < 2; ++side) {
        const V weighted_slope = select(finite, (terms[2] - terms[side]) * (1 / step), V(0));
        slopes[side] += weighted_slope;
        squares[side] += weighted_slope * weighted_slope / measure::floored(side == 0 ? x : y);
      }
    }
    const auto variance = [&](int side) {
      const double mean = team_.sum(slopes[side]);
      return max(team_.sum(squares[side]) - mean * mean, 0.);
    };
    return {team_.sum(sum), variance(0) / pair_.n + (pair_.model ? 0 : variance(1) / pair_.m)};
  }

 private:
  static constexpr double least_wide = 16;  ///< A count's variance.

  KULLBACK_HD auto within_row(std::int64_t first) const {
    return lane_numbers(team_) < static_cast<double>(pair_.x.size - first);
  }
  /// A count that falls well short of its expectation biases a term by more than the noise floor
  /// does, and near 0 hides its variance. Some 0.4 more, as in Anscombe's root, mends both.
  KULLBACK_HD static V raised(V count, V shortfall) {
    using namespace math;
    return count + min(max(0.2 * (shortfall - 1), V(0)), V(0.4));
  }
  KULLBACK_HD V x_mass(V count) const { return (count + pseudocount_) * x_scale_; }
  KULLBACK_HD V y_mass(V count) const { return (count + pseudocount_) * y_scale_; }
  KULLBACK_HD V term(V x, V y) const {
    return measure_.term(pair_.swapped ? y : x, pair_.swapped ? x : y);
  }
  KULLBACK_HD V finite_term(V count, V pooled) const {
    using namespace math;
    const V value =
        term(x_mass(max(count, V(0))), y_mass(pair_.model ? pooled : max(pooled - count, V(0))));
    return select(value < infinity, value, V(0));
  }

  /// A narrow count is summed over its outcomes. A wide one is a skewed normal, integrated by a
  /// Gauss rule on each side of its mean, where a term may have a kink.
  template <class Mask>
  KULLBACK_HD V mean_term(const math::urn<V>& counts, V pooled, Mask wide) const {
    using namespace math;
    V mean = 0;
    if (!all(wide)) {
      V count = max(floor(counts.mean - 5.5 * sqrt(counts.variance)), V(0)), total = 0;
      const V negligible = select(counts.variance < 3, 1e-10 * min(counts.mean, V(1)), V(1e-8));
      for (V weight = select(wide, V(0), V(1)); any(weight > 0); count += 1) {
        total += weight;
        mean = mul_add(weight, finite_term(counts.unfolded(count), pooled), mean);
        weight *= counts.ratio(count);
        weight = select(weight > negligible * total, weight, V(0));
      }
      mean = mean / max(total, V(1));
    }
    if (!any(wide)) return mean;
    constexpr double nodes[] = {0.1891884656679243, 0.8829284441871048, 1.898635201026034,
                                3.19989079048788};
    constexpr double weights[] = {0.183532563959692, 0.2375842404229175, 0.07528686870428026,
                                  0.003596326913110175};
    const V spread = sqrt(max(counts.variance, V(least_wide))), lean = counts.skew / (6 * spread);
    for (int node = 0; node < 8; ++node) {
      const double z = node < 4 ? nodes[node % 4] : -nodes[node % 4];
      const V weight = select(wide, weights[node % 4] * (1 + lean * (z * (z * z - 3))), V(0));
      mean = mul_add(weight, finite_term(counts.unfolded(counts.mean + spread * z), pooled), mean);
    }
    return mean;
  }

  const Team& team_;
  const count_pair& pair_;
  Measure measure_;
  double pseudocount_, x_scale_, y_scale_;
};

}  // namespace kullback::counts_test
