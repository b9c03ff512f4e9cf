#pragma once

#include "kernels/formula/numerics/limits.hpp"

namespace kullback::formula {

/// The trapezoidal rule after a double-exponential substitution (Takahasi and Mori, 1974), centred
/// on the data. All candidates share its nodes, which reach poles and heavy tails alike.
struct trapezoid_rule {
  static constexpr int size = 160, period = 8;

  /// The logarithm of the distance from an end, the log-odds between two, or with no end the
  /// inverse sinh of x's place in the bulk, is centre + width * sinh(t), for t within +- reach.
  double centre = 0, width = 1, reach = 1;

  KULLBACK_HD static trapezoid_rule about(bulk expected, range covered) {
    using namespace math;
    constexpr double farthest = 85;
    const bool below = covered.lower > -infinity, above = covered.upper < infinity;
    const auto variable = [&](double x) {
      const double least = 1e-3 * expected.width();
      return (below ? log(max(x - covered.lower, least)) : 0) -
             (above ? log(max(covered.upper - x, least)) : 0);
    };
    const double first = variable(expected.lower), last = variable(expected.upper);
    const double width = below || above ? max(0.4 * abs(last - first), 1e-12) : 1;
    return {first / 2 + last / 2, width, log(2 + 2 * farthest / width)};
  }

  struct node {
    double x, log_weight;
  };
  KULLBACK_HD node at(int index, bulk expected, range covered) const {
    using namespace math;
    const double step = 2 * reach / (size - 1), growth = exp(step * index - reach);
    const double u = centre + width * (growth - 1 / growth) / 2,
                 du = step * width * (growth + 1 / growth) / 2;
    const double up = exp(u), down = 1 / up;
    const bool below = covered.lower > -infinity, above = covered.upper < infinity;
    if (below && above) {
      const double span = covered.upper - covered.lower;
      return {u < 0 ? covered.lower + span / (1 + down) : covered.upper - span / (1 + up),
              log(du * span / (2 + up + down))};
    }
    if (below || above)
      return {below ? covered.lower + up : covered.upper - down, log(du) + (below ? u : -u)};
    const double scale = expected.width() / 4;
    return {expected.centre() + scale * (up - down), log(du * scale * (up + down))};
  }

  /// From the sums of every `period`-th term, and that of the outermost terms. The rule's error is
  /// the terms' content at one cycle a step, so that at a half and at 3/8 must be small already.
  KULLBACK_HD static bool is_accurate(const double* sums, double outermost) {
    using math::abs;
    double total = 0, alternating = 0;
    for (int i = 0; i < period; ++i)
      total += sums[i], alternating += i % 2 == 0 ? sums[i] : -sums[i];
    const double a = sums[0] - sums[4], b = sums[1] - sums[5], c = sums[2] - sums[6],
                 d = sums[3] - sums[7];
    const double slower =
        abs(a + 0.7071067811865476 * (d - b)) + abs(0.7071067811865476 * (b + d) - c);
    return abs(alternating) < 2e-9 * total && slower < 2e-7 * total && outermost < 1e-12 * total;
  }
};

}  // namespace kullback::formula
