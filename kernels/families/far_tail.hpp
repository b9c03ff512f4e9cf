#pragma once

#include "kernels/families/cell_mass.hpp"

namespace kullback::family {

/// In a tail of less log-mass than this, rounding in two logs would spoil their difference. A
/// narrow cell of a continuous family magnifies that, unless its own walk subtracts no tails.
template <class Family>
inline constexpr double far_log_mass = Family::support.discrete                        ? -4e3
                                       : has_own_walk<Family>&& has_log_change<Family> ? -500
                                                                                       : -60;

// These are rare, and so are compiled once for all families.

template <class V>
KULLBACK_HD_OUTLINED V log_growth(V from, V to) {
  return log_quotient(to, from);
}
template <class V>
KULLBACK_HD_OUTLINED step<V> step_in_logs(V from, V by) {
  const V to = from * exp(by);
  return {from, to,
          select(abs(by) < 1, from * expm1_of_moderate(min(max(by, V(-1)), V(1))), to - from), by};
}

/// A model that is truncated to part of one tail. It measures every mass against the density at the
/// anchor, the end of the truncation that is nearer the mode. Only the lanes that it `serves` are
/// right.
template <class Family, class V>
class far_tail {
  static constexpr bool discrete = Family::support.discrete;
  static constexpr bool in_logs = Family::support.in_logarithms();
  using mask = decltype(V() < V());

 public:
  /// `end` is the upper edge of the candidate's own support.
  KULLBACK_HD far_tail(const candidate_of<Family, V>& model, origin from, outcome lower,
                       outcome upper, V end, mask wanted)
      : model_(model), from_(from), end_(end) {
    // A mass at 0 may stand apart from the lower tail.
    const outcome first = from.place(discrete && lower.x > 0 ? 1 : Family::support.ends.lower);
    const outcome last = from.place(Family::support.end());
    const V below = log_mass_of<Family, V>(first, upper, from, model);
    const V above = log_mass_of<Family, V>(lower, last, from, model);
    wanted_ = wanted && min(below, above) < far_log_mass<Family>;
    if constexpr (requires { Family::falls_steeply(model); })
      wanted_ = wanted_ && Family::falls_steeply(model);
    way_ = select(above < below, V(1), V(-1));
    anchor_ = nearer_end(lower.x, upper.x);
    log_total_ = log_sum(anchor_, span(lower.x, upper.x), wanted_);
  }

  KULLBACK_HD mask serves() const { return wanted_; }

  KULLBACK_HD V log_pdf(double x) const {
    return select(x < end_, change_to(V(x)) - log_total_, V(-infinity));
  }

  /// A mass whose log is below `negligible` is given only roughly.
  KULLBACK_HD V log_mass(double lower, double upper, double negligible) const {
    const V start = nearer_end(lower, upper), width = span(lower, upper);
    const V peak = change_to(start) - log_total_;
    const mask matters = wanted_ && width > 0 && peak + log_total_ > negligible;
    return select(width > 0, peak + select(matters, log_sum(start, width, matters), log_total_),
                  V(-infinity));
  }

 private:
  /// What has fallen by this much adds nothing.
  static constexpr double spent = -42;

  KULLBACK_HD V nearer_end(double lower, double upper) const {
    return select(way_ > 0, V(lower), min(V(upper), end_) - (discrete ? 1 : 0));
  }
  /// On positive numbers, distances are in log x, where a power law is an exponential.
  KULLBACK_HD V span(double lower, double upper) const {
    return in_logs ? V(log_growth(lower, upper)) : min(V(upper), end_) - lower;
  }

  KULLBACK_HD_OUTLINED V change(step<V> move) const {
    return Family::log_change(move, model_, from_);
  }
  KULLBACK_HD V change_to(V x) const {
    constexpr bool positive = in_logs || Family::support.ends.lower > 0;
    return change({anchor_, x, x - anchor_, positive ? log_growth(anchor_, x) : V(0)});
  }
  /// Of the log of the mass for each unit of distance.
  KULLBACK_HD V fall(V start, V distance) const {
    const V by = way_ * distance;
    if constexpr (in_logs) {
      return change(step_in_logs(start, by)) + by;
    } else {
      return change(
          {start, start + by, by, Family::support.ends.lower > 0 ? log1p(by / start) : V(0)});
    }
  }

  /// The log of the mass within `width` of `start`, over the density there.
  KULLBACK_HD_OUTLINED V log_sum(V start, V width, mask wanted) const {
    if constexpr (!discrete) {
      return log(integral(start, V(0), width, wanted)) + (in_logs ? log(start) : V(0));
    } else {
      // Where the terms fall slowly, the sum is an integral with Euler and Maclaurin's correction.
      const mask slow = wanted && width > 1e4 && fall(start, V(1)) > -2e-3;
      V sum = 1;
      mask active = wanted && !slow;
      for (double k = 1; any(active = active && k < width); ++k) {
        const V level = fall(start, V(k));
        sum += select(active, exp(level), V(0));
        active = active && level > spent;
      }
      if (!any(slow)) return log(sum);
      const V at_end = exp(fall(start, width)) - exp(fall(start, width - 1));
      const V slopes = 1 - exp(fall(start, V(-1))) - select(abs(at_end) < 1, at_end, V(0));
      return log(select(slow, integral(start, V(-0.5), width - 0.5, slow) + slopes / 24, sum));
    }
  }

  /// By Gauss's rule, on panels over which the log-density falls by at most 3.
  KULLBACK_HD_OUTLINED V integral(V start, V done, V end, mask active) const {
    constexpr double nodes[] = {0.18343464249564980494, 0.52553240991632898582,
                                0.79666647741362673959, 0.96028985649753623168};
    constexpr double weights[] = {0.36268378337836198297, 0.31370664587788728734,
                                  0.22238103445337447054, 0.10122853629037625915};
    constexpr int most_turns = 600;
    V sum = 0, level = 0, panel = 1;
    for (int turn = 0; turn < most_turns && any(active); ++turn) {
      const mask last = panel >= end - done;
      panel = min(panel, end - done);
      const V next = fall(start, done + panel), drop = level - next;
      const mask taken = active && drop <= 3;
      for (int i = 0; i < 8 && any(taken); ++i) {
        const V at = done + panel * (0.5 + (i % 2 - 0.5) * nodes[i / 2]);
        sum += select(taken, 0.5 * weights[i / 2] * panel * exp(fall(start, at)), V(0));
      }
      done = select(taken, done + panel, done);
      level = select(taken, next, level);
      panel *= select(drop < infinity, min(2 / max(drop, V(0)), V(16)), V(0.125));
      active = active && !(taken && last) && level > spent;
    }
    return sum;
  }

  const candidate_of<Family, V>& model_;
  origin from_;
  V end_, way_, anchor_, log_total_;
  mask wanted_;
};

/// A family with components has a `truncated` of its own, in the place of `log_change`.
template <class Family>
concept has_own_far_tail = requires {
  typename Family::template truncated<double>;
};

template <class Family, class V>
struct far_tail_of {
  using type = far_tail<Family, V>;
};
template <has_own_far_tail Family, class V>
struct far_tail_of<Family, V> {
  using type = typename Family::template truncated<V>;
};

}  // namespace kullback::family
