#pragma once

#include "kernels/formula/numerics/panels.hpp"

// The sum or integral of a function over any stretch of outcomes, to a relative 1e-9 or a stated
// failure. The stretch is cut at the landmarks. A tail, or an end that the function is singular at,
// is followed in the logarithm of the distance until it is negligible or a pure power.

namespace kullback::formula {

template <class V, class Integrand>
class integrator {
 public:
  KULLBACK_HD integrator(Integrand& function, bulk expected, int budget)
      : panels_(function, budget), function_(function), expected_(expected) {}

  /// Over the cell [lower, upper), whose edges are whole if the function is discrete.
  KULLBACK_HD integral over(double lower, double upper, const landmarks& marks) {
    double cuts[most_landmarks + 3];
    int count = 0, first = 0;
    cuts[count++] = lower;
    const auto cut_at = [&](double x) {
      x = function_.discrete() ? math::floor(x) : x;
      if (x > cuts[count - 1] && x < upper) cuts[count++] = x;
    };
    for (int i = 0; i < marks.count; ++i) cut_at(marks.at[i]);
    if (count == 1 && lower == -math::infinity && upper == math::infinity)
      cut_at(expected_.centre());
    cuts[count] = upper;
    // What is likely to hold the most goes first, so that the rest needs less care.
    while (first + 1 < count && cuts[first + 1] <= expected_.centre()) ++first;
    for (int turn = 0; lower < upper && turn < count && !panels_.failed(); ++turn) {
      const int piece = first + turn < count ? first + turn : count - 1 - turn;
      function_.discrete() ? add_terms(cuts[piece], cuts[piece + 1])
                           : add_piece(cuts[piece], cuts[piece + 1]);
    }
    panels_.finish();
    return {panels_.failed() ? math::not_a_number : panels_.total.log(), panels_.trouble,
            panels_.where};
  }

 private:
  /// The log of a distance beyond which a polynomial may overflow.
  static constexpr double overflowing = 69;

  KULLBACK_HD void add_terms(double first, double end) {
    // From here on a sum is the integral between the midpoints, to 1e-13 for a power of x.
    constexpr double smooth_from = 4e6;
    const double way = first > -math::infinity ? 1 : -1, anchor = way > 0 ? first : end - 1;
    const double size = end - first;
    double done = 0;
    for (double next = panel_size; done < size && !panels_.failed(); next *= 8) {
      const double reach = next < size / 2 ? next : size, before = panels_.total.log();
      const double near = anchor + way * done, far = anchor + way * (reach - 1);
      panels_.add({}, math::min(near, far), math::max(near, far));
      const bool died_away = done > 0 && panels_.total.log() <= before + 1e-15;
      done = reach;
      if (size == math::infinity && (done > smooth_from || (died_away && before > -math::infinity)))
        return add_end(anchor, way, done - 0.5, true);
    }
  }

  KULLBACK_HD void add_piece(double lower, double upper) {
    if (upper - lower < math::infinity) return add_finite(lower, upper, true, true);
    const double way = upper == math::infinity ? 1 : -1, anchor = way > 0 ? lower : upper;
    const double to_bulk = way * ((way > 0 ? expected_.upper : expected_.lower) - anchor);
    const double reach =
        math::max(math::max(to_bulk, 0.) + expected_.width(), 1e-6 * math::abs(anchor));
    const double far = anchor + way * reach;
    add_finite(math::min(anchor, far), math::max(anchor, far), way > 0, way < 0);
    add_end(anchor, way, math::abs(far - anchor), true);
  }

  KULLBACK_HD_OUTLINED void add_finite(double lower, double upper, bool lower_is_end,
                                       bool upper_is_end) {
    const auto found = panels_.try_whole(lower, upper);
    if (found.resolved) return;
    const double middle = lower / 2 + upper / 2;
    const auto add_half = [&](double end, bool rough) {
      if (rough && math::abs(middle - end) > 0x1p-36 * math::abs(end))
        return add_end(end, end < middle ? 1 : -1, math::abs(middle - end), false);
      panels_.add({}, math::min(end, middle), math::max(end, middle));
    };
    for (int turn = 0; turn < 2; ++turn) {
      const bool below = found.is_heavier_below == (turn == 0);
      add_half(below ? lower : upper,
               below ? lower_is_end && found.at_lower : upper_is_end && found.at_upper);
    }
  }

  /// The log of the function times the distance, at the logs of some distances. Those become the
  /// logs of the distances that x can hold.
  struct soundings {
    static constexpr int size = 8;
    alignas(64) double at[size], level[size];
  };
  KULLBACK_HD_OUTLINED void sound(const substitution& map, soundings& found) {
    using namespace math;
    constexpr int lanes = traits<V>::lanes;
    alignas(64) double x[soundings::size], mantissas[soundings::size];
    for (int i = 0; i < soundings::size; i += lanes) {
      const V place = map.anchor + map.way * exp_to_normal(operations::load<V>(found.at + i));
      operations::store(function_.discrete() ? operations::round_down(place) : place, x + i);
    }
    function_.at(x, soundings::size, mantissas, found.level);
    for (int i = 0; i < soundings::size; i += lanes) {
      const V at = quick_log(abs(operations::load<V>(x + i) - map.anchor));
      const V mantissa = operations::load<V>(mantissas + i);
      operations::store(at, found.at + i);
      operations::store(
          select(mantissa == 0, V(-infinity),
                 operations::load<V>(found.level + i) + at + quick_log(abs(mantissa))),
          found.level + i);
    }
  }

  /// Whether the function times the distance rises from `level` to the limit, or until it
  /// overflows.
  KULLBACK_HD bool never_falls(const substitution& map, double u, double level, double limit) {
    soundings found{{overflowing, 85, 120, 170, 250, 350, 500, limit}, {}};
    for (int i = 0; i < soundings::size; ++i)
      found.at[i] =
          map.outward ? math::max(found.at[i], u) : math::min(math::max(-found.at[i], limit), u);
    sound(map, found);
    int rising = 0;
    for (; rising < soundings::size && found.level[rising] >= level - 1e-9 &&
           found.level[rising] > -math::infinity;
         ++rising)
      level = found.level[rising];
    return rising == soundings::size ||
           (rising > 0 && map.outward && !(found.level[rising] > -math::infinity));
  }

  /// Adds all that lies farther from the anchor than `distance`, or nearer.
  KULLBACK_HD_OUTLINED void add_end(double anchor, double way, double distance, bool outward) {
    using namespace math;
    substitution map{anchor, way, 0, outward};
    const double onward = outward ? 1 : -1;
    const double limit = outward ? 690 : quick_log(max(0x1p-44 * abs(anchor), 1e-300));
    const double end = outward ? way * infinity : anchor;
    const auto beyond = [&](double u, double by) {
      return outward ? min(u + by, limit) : max(u - by, limit);
    };
    panels_.start_tail();
    double u = quick_log(distance);
    bool was_heavy = false;
    for (double stride = 6; !panels_.failed(); stride *= 2) {
      const double next = beyond(u, stride);
      panels_.add(map, min(u, next), max(u, next));
      if (panels_.failed()) return;
      u = next;

      // Three soundings give the power and its drift, and five look ahead for a change.
      const double step = onward * (outward || anchor == 0 ? stride / 4 : 1.5);
      const double farthest =
          abs(u) < 250 ? 300 - abs(u) : 100;  // The square of x must not overflow.
      soundings found{{u - 2 * step, u - step, u, beyond(u, 3), beyond(u, 8), beyond(u, 18),
                       beyond(u, 45), beyond(u, farthest)},
                      {}};
      sound(map, found);
      const auto rate_before = [&](int i) {
        return (found.level[i - 1] - found.level[i]) / abs(found.at[i] - found.at[i - 1]);
      };
      const double rate = rate_before(2), log_total = panels_.total.log();
      const double negligible = log_total - 34;
      bool vanishes = !(found.level[2] > negligible) && !(rate < 0.01);
      for (int i = 3; i < soundings::size - 1; ++i)
        vanishes = vanishes && !(found.level[i] > negligible);
      // Far out, a polynomial that overflows looks like the end of the function.
      if (was_heavy && outward && u > overflowing && found.level[2] == -infinity)
        return panels_.fail(trouble::inaccurate, end);
      if (vanishes) return;

      if (rate > 1e-9) {
        const auto expected = [&](double at) {
          return found.level[2] - rate * onward * (at - found.at[2]);
        };
        const double rest = expected(u) - quick_log(rate);
        const double whole = log_add(log_total, rest), drift = abs(rate - rate_before(1));
        double doubt = exp(rest - whole) * drift / rate * (1 + 1 / abs(rate * step));
        for (int i = 3; i < soundings::size; ++i) {
          const double excess = found.level[i] - expected(found.at[i]);
          if (excess > -infinity || (excess == excess && abs(found.at[i]) < overflowing))
            doubt += min(abs(excess), 1.) * exp(expected(found.at[i - 1]) - whole) / rate;
          if (excess > 1 && i < soundings::size - 1) doubt += exp(found.level[i] - whole);
        }
        if (doubt < (u == limit ? 1e-9 : 1e-10)) return panels_.total.add(rest, 1);
        if (!outward && anchor != 0 && drift < 0.1) map.power = rate - 1;
        was_heavy = u > overflowing / 2 && rest - whole > -23 && drift < 0.1 * rate;
      } else if (never_falls(map, u, found.level[2], limit)) {
        return panels_.fail(trouble::diverges, end);
      }
      if (u == limit) return panels_.fail(trouble::inaccurate, end);
    }
  }

  panel_sum<V, Integrand> panels_;
  Integrand& function_;
  bulk expected_;
};

/// Where one of a function's features is greatest, by ever finer scans; or NaN if that is at no
/// finite place. It stops once a peak is as wide as the scan's steps.
template <class V, class Integrand>
KULLBACK_HD_OUTLINED double summit_of(Integrand& function, int feature, range covered,
                                      bulk expected) {
  using namespace math;
  const bool open_below = covered.lower == -infinity, open_above = covered.upper == infinity;
  const double base = !open_below ? covered.lower : !open_above ? covered.upper : expected.centre();
  const bool stretched = open_below || open_above;
  range scan = stretched ? range{open_below ? -40. : 0, open_above ? 40. : 0} : covered;
  alignas(64) double x[panel_size], heights[panel_size];
  int best = 0;
  for (int round = 0; round < 13; ++round) {
    const double step = (scan.upper - scan.lower) / (panel_size - 1);
    for (int i = 0; i < panel_size; ++i) x[i] = scan.lower + i * step;
    for (int i = 0; stretched && i < panel_size; i += traits<V>::lanes) {
      const V growth = exp_to_normal(operations::load<V>(x + i));
      operations::store(base + 0.5 * expected.width() * (growth - 1 / growth), x + i);
    }
    function.feature(feature, x, heights);
    double top = -infinity;
    for (int i = 0; i < panel_size; ++i) {
      if (heights[i] > top) top = heights[best = i];
    }
    const int before = max(best - 1, 0), after = min(best + 1, panel_size - 1);
    if (top == -infinity ||
        (round == 0 && ((open_below && best == 0) || (open_above && best == after))))
      return not_a_number;
    if (top == infinity || (top - heights[before] < 0.5 && top - heights[after] < 0.5)) break;
    scan = {scan.lower + before * step, scan.lower + after * step};
  }
  return x[best];
}

/// The function also has `roots()` and `root(i)`, `features()` and `feature(i, x, heights)`.
template <class V, class Integrand>
KULLBACK_HD void find_landmarks(Integrand& function, range covered, bulk expected,
                                landmarks& found) {
  found.count = 0;
  for (int i = 0; i < function.roots() + function.features(); ++i) {
    const double x = i < function.roots()
                         ? function.root(i)
                         : summit_of<V>(function, i - function.roots(), covered, expected);
    if (!(x >= covered.lower && x <= covered.upper && math::abs(x) < math::infinity)) continue;
    int place = found.count++;
    for (; place > 0 && found.at[place - 1] > x; --place) found.at[place] = found.at[place - 1];
    found.at[place] = x;
  }
}

template <class V, class Integrand>
KULLBACK_HD_OUTLINED integral integrate(Integrand& function, range cell, const landmarks& marks,
                                        bulk expected, int budget) {
  return integrator<V, Integrand>(function, expected, budget).over(cell.lower, cell.upper, marks);
}

}  // namespace kullback::formula
