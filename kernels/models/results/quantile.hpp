#pragma once

#include "kernels/models/results/law.hpp"

// Inverts any model's CDF, by Newton's method on its log-odds within a bracket. The log-odds keep
// their digits in both tails, and are nearly straight in x or in log x.

namespace kullback {

/// Of X <= x against X > x.
struct log_odds {
  double below, above;

  /// It starts from the tail that is expected to be the smaller, and seldom needs the other.
  KULLBACK_HD log_odds(const law& model, double x, bool upper_first) {
    const double edge = model.discrete() ? x + 1 : x;
    const auto tail = [&](bool upper) {
      return model.log_mass(upper ? edge : -math::infinity, upper ? math::infinity : edge);
    };
    const double first = tail(upper_first);
    const double second = first < -0.01 ? math::log1p(-math::exp(first)) : tail(!upper_first);
    below = upper_first ? second : first;
    above = upper_first ? first : second;
  }
  KULLBACK_HD double value() const { return below - above; }
};

/// The answer lies above `lower`, and at or below `upper`.
class quantile_bracket {
 public:
  KULLBACK_HD quantile_bracket(range ends, bool discrete)
      : lower(ends.lower - (discrete ? 1 : 0)), upper(ends.upper), discrete_(discrete) {}

  KULLBACK_HD bool holds(double x) const { return x > lower && x < upper; }

  /// A point that divides it. Towards infinity or 0 each stride is the square of the last, so that
  /// any scale is soon reached and none is tried that is far beyond the model's.
  KULLBACK_HD double divide() {
    if (lower < 0 && upper > 0) return 0;
    const double sign = upper > 0 ? 1 : -1;
    const double near = math::min(math::abs(lower), math::abs(upper)),
                 far = math::max(math::abs(lower), math::abs(upper));
    double size = far > 4 * near ? math::sqrt(near) * math::sqrt(far) : near + (far - near) / 2;
    if (far == math::infinity) {
      size = math::min(math::max(near * stride_, 1.), std::numeric_limits<double>::max());
    } else if (near == 0) {
      size = math::max(far / stride_, discrete_ ? 1 : std::numeric_limits<double>::denorm_min());
    }
    if (near == 0 || far == math::infinity) stride_ = math::min(stride_ * stride_, 1e64);
    return sign * (discrete_ ? math::floor(size) : size);
  }

  double lower, upper;

 private:
  bool discrete_;
  double stride_ = 2;
};

/// Where a step from x leads if it is taken in the log of the distance from `end`, about which a
/// tail is a power.
KULLBACK_HD double step_about(double end, double x, double step) {
  const double distance = x - end, growth = step / distance;
  if (!(math::abs(distance) < math::infinity)) return x + step;
  return growth > -0.5 ? x + distance * math::expm1(growth) : end + distance * math::exp(growth);
}

/// The least x at which the log-odds of X <= x reach a finite `target`; NaN if the model fails.
/// `ends` enclose its outcomes.
KULLBACK_HD_OUTLINED inline double quantile_at(const law& model, range ends, double target,
                                               double guess) {
  constexpr int most_turns = 2000;
  constexpr double close = 1e-10, least_progress = 0.8;
  const bool discrete = model.discrete();
  quantile_bracket bracket(ends, discrete);
  double x = discrete ? math::floor(guess) : guess, last_gap = math::infinity;
  for (int turn = 0; turn < most_turns; ++turn) {
    if (!bracket.holds(x)) x = bracket.divide();
    if (!bracket.holds(x)) return bracket.upper;
    const log_odds odds(model, x, target > 0);
    const double gap = target - odds.value();
    if (std::isnan(gap)) return gap;
    (gap > 0 ? bracket.lower : bracket.upper) = x;

    const double step = gap * math::exp(odds.below + odds.above - model.log_pdf(x));
    double next = math::not_a_number;
    if (discrete && math::abs(step) < math::infinity) {
      next = x + (gap > 0 ? std::ceil(step) : math::min(std::ceil(step), -1.));
      if (next == bracket.upper) --next;
    } else if (!discrete && math::abs(step) < math::infinity) {
      next = step_about(odds.value() < 0 ? ends.lower : ends.upper, x, step);
      const bool arrived = math::abs(gap) < close || (next == x && step != 0);
      if (arrived) return bracket.holds(next) ? next : x;
    }
    x = math::abs(gap) < least_progress * last_gap ? next : math::not_a_number;
    last_gap = math::abs(gap);
  }
  return bracket.upper;
}

}  // namespace kullback
