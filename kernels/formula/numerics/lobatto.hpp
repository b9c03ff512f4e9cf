#pragma once

#include "kernels/math/portable.hpp"

namespace kullback::formula {

/// The Gauss-Lobatto rule of n nodes on [-1, 1]. The ends are nodes, so nothing hides beside an
/// edge.
template <int n>
struct alignas(64) lobatto_rule {
  static constexpr int last_terms = 3, corrections = 4;

  double nodes[n] = {}, weights[n] = {};
  /// These give the last Legendre coefficients of the polynomial through the values, which show
  /// whether it follows the function.
  double last[last_terms][n] = {};
  /// Euler and Maclaurin's terms, which turn its integral into a sum over whole numbers. Term j is
  /// to be divided by the half-width to the power 2 j + 1.
  double correction[corrections][n] = {};

  constexpr lobatto_rule() {
    constexpr int degree = n - 1;
    constexpr double bernoulli[corrections] = {1. / 12, -1. / 720, 1. / 30240, -1. / 1209600};
    for (int i = 0; i < n; ++i) {
      // Newton's method, from the Chebyshev point.
      const double angle = 3.141592653589793 * i / degree;
      double t = 1, legendre[n] = {};
      for (int k = 30; k > 0; k -= 2) t = 1 - t * angle * angle / (k * (k - 1));
      t = i == 0 ? -1 : i == degree ? 1 : -t;
      for (int round = 0; round < 10; ++round) {
        legendre[0] = 1, legendre[1] = t;
        for (int k = 2; k < n; ++k)
          legendre[k] = ((2 * k - 1) * t * legendre[k - 1] - (k - 1) * legendre[k - 2]) / k;
        t -= (t * legendre[degree] - legendre[degree - 1]) / (n * legendre[degree]);
      }
      nodes[i] = t;
      weights[i] = 2 / (degree * n * legendre[degree] * legendre[degree]);
      for (int k = 0; k < n; ++k) {
        const double share = weights[i] * legendre[k] * (k < degree ? k + 0.5 : 0.5 * k);
        if (k >= n - last_terms) last[k - (n - last_terms)][i] = share;
        double derivative = 1;  // Of that Legendre polynomial, at 1.
        for (int order = 1; k % 2 == 0 && order < 2 * corrections; ++order) {
          derivative *= double(k + order) * (k - order + 1) / (2 * order);
          if (order % 2 == 1)
            correction[order / 2][i] += 2 * bernoulli[order / 2] * derivative * share;
        }
      }
    }
  }
};

#ifdef __CUDACC_RTC__
#define KULLBACK_TABLE static __constant__ const
#else
#define KULLBACK_TABLE inline constexpr
#endif
KULLBACK_TABLE lobatto_rule<8> short_rule{};
KULLBACK_TABLE lobatto_rule<16> middle_rule{};
KULLBACK_TABLE lobatto_rule<32> long_rule{};

template <int n>
KULLBACK_HD const lobatto_rule<n>& rule_of() {
  if constexpr (n == 8) {
    return short_rule;
  } else if constexpr (n == 16) {
    return middle_rule;
  } else {
    return long_rule;
  }
}

}  // namespace kullback::formula
