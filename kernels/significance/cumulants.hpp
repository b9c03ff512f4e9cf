#pragma once

#include "kernels/significance/count_pair.hpp"

// The first three cumulants of G under the null hypothesis. The bins are independent binomial
// counts, or against a model Poisson ones, given that they sum to n. So the joint cumulants of each
// bin's deviance g and its z = count - mean add up, and an expansion then conditions on sum z = 0.

namespace kullback::counts_test {

/// at[a][b] belongs to g^a z^b.
template <class V>
struct joint_table {
  V at[4][6];

  /// Calls visit(a, b) for each entry that the expansion reads, the lower orders first.
  KULLBACK_EITHER_SIDE
  template <class Visit>
  KULLBACK_HD static void each(const Visit& visit) {
    KULLBACK_UNROLLED
    for (int a = 0; a <= 3; ++a) {
      KULLBACK_UNROLLED
      for (int b = 0; b <= 5; ++b) {
        if (a + b <= 5) visit(a, b);
      }
    }
  }
  KULLBACK_HD joint_table() {
    each([&](int a, int b) { at[a][b] = 0; });
  }
};

KULLBACK_HD constexpr double choose(int n, int k) {
  constexpr double pascal[5][5] = {{1}, {1, 1}, {1, 2, 1}, {1, 3, 3, 1}, {1, 4, 6, 4, 1}};
  return pascal[n][k];
}

/// From moments, by m[a][b] = sum C(a - 1, i) C(b, j) c[i + 1][j] m[a - 1 - i][b - j].
template <class V>
KULLBACK_HD joint_table<V> cumulants_of(const joint_table<V>& moments) {
  const auto& m = moments.at;
  joint_table<V> made = moments;
  auto& c = made.at;
  c[0][4] -= 3 * m[0][2] * m[0][2];
  c[0][5] -= 10 * m[0][2] * m[0][3];
  joint_table<V>::each([&](int a, int b) __attribute__((always_inline)) {
    KULLBACK_UNROLLED
    for (int i = 0; i < 3; ++i) {
      KULLBACK_UNROLLED
      for (int j = 0; j < 5; ++j) {
        if (i < a && j <= b && (i + 1 < a || j + 1 < b))  // The mean of z is 0.
          c[a][b] -= choose(a - 1, i) * choose(b, j) * c[i + 1][j] * m[a - 1 - i][b - j];
      }
    }
  });
  return made;
}

/// A bin's moments, by summing over its counts. Only the `wanted` lanes are meaningful.
template <class V, class Mask>
KULLBACK_HD joint_table<V> summed_moments(const count_pair& pair, V pooled, Mask wanted) {
  using namespace math;
  const double share = pair.share(), odds = 1 / (1 - share);
  const V mean = select(wanted, pair.expected(pooled), V(1));
  pooled = select(wanted, pooled, V(2));
  const V over_mean = 1 / mean, over_rest = pair.model ? V(1) : 1 / (pooled - mean);
  const V negligible = 1e-7 * min(mean, V(1));

  joint_table<V> sums;
  V count = max(floor(mean - 5 * sqrt(mean * (1 - share))), V(0));
  for (V weight = select(wanted, V(1), V(0)); any(weight > 0); count += 1) {
    const V z = count - mean, rest = max(pooled - count, V(0));
    V half = count * log_of_normal(max(count, V(1)) * over_mean);
    half = pair.model ? half - z : mul_add(rest, log_of_normal(max(rest, V(1)) * over_rest), half);
    const V g = half + half, z2 = z * z, z4 = z2 * z2;
    const V of_g[] = {weight, weight * g, weight * (g * g), weight * g * (g * g)};
    const V of_z[] = {1, z, z2, z2 * z, z4, z4 * z};
    joint_table<V>::each([&](int a, int b) __attribute__((always_inline)) {
      sums.at[a][b] = mul_add(of_g[a], of_z[b], sums.at[a][b]);
    });
    weight *= (pair.model ? mean : rest * (share * odds)) * quick_inverse(count + 1);
    weight = select(weight > negligible * sums.at[0][0], weight, V(0));
  }
  const V scale = 1 / max(sums.at[0][0], V(1));
  joint_table<V>::each([&](int a, int b) { sums.at[a][b] *= scale; });
  return sums;
}

/// Adds the cumulants of these bins.
template <class V>
KULLBACK_HD void add_cumulants(const count_pair& pair, V pooled, joint_table<V>& sums) {
  using namespace math;
  const double u = pair.share() * (1 - pair.share());
  const V variance = pair.expected(pooled) * (1 - pair.share());
  // The error of the series below adds up over the bins, faster than G's spread does. Of few
  // bins, it is small enough from an expected count of 10, or of 12 in each of two equal samples.
  const double least_wide = pair.x.size <= 256 ? 10 - 8 * pair.share() : 25;
  const auto wide = variance >= least_wide, narrow = !wide && variance > 1e-100;
  if (any(narrow)) {
    const joint_table<V> own = cumulants_of(summed_moments(pair, pooled, narrow));
    joint_table<V>::each([&](int a, int b) { sums.at[a][b] += own.at[a][b]; });
  }
  // There g is nearly B z^2 / v, with Bartlett's factor B, for a normal z.
  const V v = select(wide, variance, V(0)), inverse = 1 / max(variance, V(least_wide));
  const V b = select(wide, polynomial(inverse, 1, (1 - u) / 6, (1 - 3 * u) / 6), V(0));
  auto& c = sums.at;
  c[1][0] += b, c[2][0] += 2 * b * b, c[3][0] += 8 * b * b * b;
  c[0][2] += v, c[1][2] += 2 * v * b, c[2][2] += 8 * v * b * b, c[3][2] += 48 * v * b * b * b;
}

struct cumulants {
  double mean, variance, third;
};

/// Of the sum of g, given that the sum of z is 0.
KULLBACK_HD cumulants conditioned(const joint_table<double>& sums) {
  const double v = sums.at[0][2], slope = -sums.at[1][1] / v;
  // The cumulants with g less its regression on z in place of g.
  const auto h = [&](int a, int b) {
    double sum = 0, power = 1;
    for (int j = 0; j <= a; ++j, power *= slope)
      sum += choose(a, j) * power * sums.at[a - j][b + j];
    return sum;
  };
  // The saddle point in z, and the curvature there, as series in g's variable.
  const double u2 = -h(2, 1) / (2 * v), u3 = -(h(3, 1) / 6 + h(1, 2) * u2) / v;
  const double a = h(1, 2) / v, b = (h(2, 2) + 2 * h(0, 3) * u2) / v;
  const double c = (h(3, 2) + 6 * (h(0, 3) * u3 + h(1, 3) * u2)) / v;
  return {sums.at[1][0] - a / 2, h(2, 0) - (b - a * a) / 2,
          h(3, 0) - (c - 3 * a * b + 2 * a * a * a) / 2};
}

template <class Team>
KULLBACK_HD_OUTLINED cumulants cumulants_of_statistic(const Team& team, const count_pair& pair) {
  joint_table<typename Team::V> own;
  for (std::int64_t first = 0; first < pair.x.size; first += Team::size)
    add_cumulants(pair, pair.pooled(team.load(pair.x, first), team.load(pair.y, first)), own);
  joint_table<double> sums;
  joint_table<double>::each([&](int a, int b) { sums.at[a][b] = team.sum(own.at[a][b]); });
  return conditioned(sums);
}

}  // namespace kullback::counts_test
