#pragma once

#include "kernels/formula/numerics/limits.hpp"
#include "kernels/formula/numerics/lobatto.hpp"
#include "kernels/formula/numerics/operations.hpp"

// Adaptive quadrature and summation of a function that is given as mantissa * exp(exponent), to a
// relative accuracy however large or small it is. V is a vector of nodes on the CPU, and one node
// on the GPU.
//
// An Integrand has `discrete()`, `only_at_whole_numbers()`, and
// `at(x, count, mantissas, exponents)`, where the count is 8 or `panel_size`.

namespace kullback::formula {

inline constexpr int panel_size = 32;

/// sum * exp(shift).
struct scaled_sum {
  double shift = -1e308, sum = 0;

  KULLBACK_HD void add(double other_shift, double other_sum) {
    if (other_sum == 0) return;
    const double ratio = operations::bounded_exp(-math::abs(other_shift - shift));
    sum = other_shift > shift ? sum * ratio + other_sum : sum + other_sum * ratio;
    shift = math::max(shift, other_shift);
  }
  KULLBACK_HD double log() const { return shift + math::quick_log(sum); }
};

/// The variable of a panel: x itself, or u with x = anchor + way * exp(u).
struct substitution {
  double anchor = 0, way = 0;
  /// The function goes as this power of the distance, which makes up for the rounding of x.
  double power = 0;
  bool outward = false;  ///< Whether it leads to infinity.

  KULLBACK_HD bool is_linear() const { return way == 0; }
};

template <class V, class Integrand>
class panel_sum {
 public:
  KULLBACK_HD panel_sum(Integrand& function, int budget) : function_(function), budget_(budget) {}

  /// Of a panel's last coefficients, as a share of the total. A smooth panel's error is about the
  /// square of that, and one with a step in it has a twentieth.
  double tolerance = 4e-9;
  scaled_sum total;
  formula::trouble trouble = trouble::none;
  double where = 0;

  KULLBACK_HD bool failed() const { return trouble != trouble::none; }
  KULLBACK_HD void fail(formula::trouble why, double x) {
    if (!failed()) trouble = why, where = x;
  }
  KULLBACK_HD void finish() {
    // The logarithm is all that matters of a total so far from 1.
    if (unresolved_.sum > 0 && unresolved_.log() > total.log() - 21 &&
        math::abs(total.shift) < 1e12)
      fail(trouble::inaccurate, unresolved_at_);
  }
  KULLBACK_HD void start_tail() { horizon_ = math::infinity; }

  /// Adds the integral from `lower` to `upper`; or, for a discrete function of x itself, the terms
  /// from one to the other inclusive. It halves panels until each is accurate beside the total, the
  /// heavier half first, so that the total soon shows which are negligible.
  KULLBACK_HD_OUTLINED void add(substitution map, double lower, double upper) {
    constexpr int deepest = 96;
    const bool sums = function_.discrete() && map.is_linear();
    range waiting[deepest];
    waiting[0] = {lower, upper};
    for (int left = 1; left > 0 && !failed();) {
      const range next = waiting[--left];
      if (sums && next.upper - next.lower < 4 * panel_size) {
        add_terms(next.lower, next.upper);
        continue;
      }
      const verdict found = try_panel(map, next.lower, next.upper);
      if (found == verdict::taken) continue;
      const double middle = next.lower / 2 + next.upper / 2;
      const double cut = sums ? math::floor(middle) : middle;
      if (left + 2 > deepest || next.upper - next.lower < 0x1p-49 * math::abs(middle)) {
        if (found == verdict::undefined_at_end) return fail(trouble::undefined, x_[0]);
        // It may yet be negligible beside what is still to come.
        total.add(top_, last_sum_);
        unresolved_.add(top_, last_sum_);
        unresolved_at_ = x_[0];
        continue;
      }
      const range below{next.lower, cut}, above{sums ? cut + 1 : cut, next.upper};
      waiting[left++] = found == verdict::heavier_below ? above : below;
      waiting[left++] = found == verdict::heavier_below ? below : above;
    }
  }

  /// Which ends of a stretch the function changes at on a far smaller scale.
  struct roughness {
    bool resolved, is_heavier_below, at_lower, at_upper;
  };
  /// Adds the integral if one panel gives it.
  KULLBACK_HD roughness try_whole(double lower, double upper) {
    const verdict found = try_panel({}, lower, upper);
    if (found == verdict::taken) return {true, false, false, false};
    const auto is_rough = [&](int end, int way) {
      const auto level = [&](int i) {
        return exponents_[i] + math::quick_log(math::abs(mantissas_[i]));
      };
      const double first = level(end), second = level(end + way), third = level(end + 2 * way);
      return second > -math::infinity &&
             !(math::abs(first - second) <= 1 + 2 * math::abs(second - third));
    };
    return {false, found == verdict::heavier_below, is_rough(0, 1), is_rough(panel_size - 1, -1)};
  }

 private:
  static constexpr int lanes = math::traits<V>::lanes, last = panel_size - 1;
  enum class verdict { taken, heavier_below, heavier_above, undefined_at_end };

  KULLBACK_HD static V load(const double* source) { return operations::load<V>(source); }
  KULLBACK_HD static double sum_of(V value) {
    if constexpr (lanes == 1) {
      return value;
    } else {
      return sum_of_lanes(value);
    }
  }

  KULLBACK_HD bool spend() {
    if (--budget_ < 0) fail(trouble::inaccurate, x_[0]);
    return !failed();
  }

  KULLBACK_HD void add_terms(double first, double final) {
    for (; first <= final && spend(); first += panel_size) {
      for (int i = 0; i < panel_size; ++i) x_[i] = math::min(first + i, final);
      function_.at(x_, panel_size, mantissas_, exponents_);
      for (double i = final - first + 1; i < panel_size; ++i) mantissas_[int(i)] = 0;
      if (!scale_values()) return fail_at_first_flaw();
      V sum = 0;
      for (int i = 0; i < panel_size; i += lanes) sum += load(values_ + i);
      check_sign(1);
      total.add(top_, math::max(sum_of(sum), 0.));
      if (first + panel_size == first) return fail(trouble::inaccurate, first);
    }
  }

  KULLBACK_HD bool is_flawed(int i) const {
    return !(math::abs(mantissas_[i]) < math::infinity && exponents_[i] < math::infinity);
  }
  KULLBACK_HD void fail_at_first_flaw(int from = 0) {
    while (from < last && !is_flawed(from)) ++from;
    const bool infinite =
        math::abs(mantissas_[from]) * math::exp(math::max(exponents_[from], 0.)) == math::infinity;
    fail(infinite ? trouble::diverges : trouble::undefined, x_[from]);
  }

  /// Finds the values as multiples of exp(top). Returns whether they are all numbers.
  KULLBACK_HD bool scale_values() {
    using namespace math;
    V top = -1e308, least = 0;
    auto sound = top < V(0);
    for (int i = 0; i < panel_size; i += lanes) {
      const V mantissa = load(mantissas_ + i);
      const V exponent = select(mantissa == 0, V(-infinity), load(exponents_ + i));
      operations::store(exponent, exponents_ + i);
      sound = sound && abs(mantissa) < infinity && exponent < infinity;
      top = max(top, exponent);
      least = min(least, select(exponent > -infinity, mantissa, V(0)));
    }
    if (!all(sound)) return false;
    top_ = max_of_lanes(top);
    has_negative_ = any(least < 0);
    for (int i = 0; i < panel_size; i += lanes)
      operations::store(load(mantissas_ + i) * operations::bounded_exp(load(exponents_ + i) - top_),
                        values_ + i);
    return true;
  }

  /// Rounding can leave a density just below 0 where it should be 0.
  KULLBACK_HD void check_sign(double width) {
    if (!has_negative_) return;
    double all = total.sum * operations::exp(total.shift - top_);
    for (int i = 0; i < panel_size; ++i) all += width * math::abs(values_[i]);
    for (int i = 0; i < panel_size; ++i) {
      if ((mantissas_[i] < -1e-9 && exponents_[i] > -math::infinity) ||
          width * values_[i] < -1e-12 * all)
        return fail(trouble::negative, x_[i]);
    }
  }

  KULLBACK_HD void evaluate(const substitution& map, double lower, double upper, bool rounded) {
    using namespace math;
    const double half = upper / 2 - lower / 2, middle = lower / 2 + upper / 2;
    const auto variable = [&](int i) {
      return mul_add(load(long_rule.nodes + i), V(half), V(middle));
    };
    for (int i = 0; i < panel_size; i += lanes) {
      const V x = map.is_linear() ? variable(i) : map.anchor + map.way * exp_to_normal(variable(i));
      operations::store(rounded ? operations::round_down(x + 0.5) : x, x_ + i);
    }
    if (map.is_linear()) {
      // An end may be a step or a pole, so it is approached from inside.
      const auto nudge = [&](double end) {
        return function_.discrete() ? 0 : min(max(0x1p-50 * abs(end), 0x1p-60 * half), 1e-3 * half);
      };
      x_[0] = lower + nudge(lower);
      x_[last] = upper - nudge(upper);
    }
    function_.at(x_, panel_size, mantissas_, exponents_);
    for (int i = 0; !map.is_linear() && i < panel_size; i += lanes) {
      V exponent = load(exponents_ + i) + variable(i);
      if (map.power != 0)
        exponent += map.power * (variable(i) - quick_log(abs(load(x_ + i) - map.anchor)));
      operations::store(exponent, exponents_ + i);
    }
  }

  /// Far out a formula may overflow into NaN, long after it has become negligible.
  KULLBACK_HD void cut_at_horizon(const substitution& map) {
    for (int i = 0; i < panel_size; ++i) {
      const double distance = math::abs(x_[i] - map.anchor);
      if (i > 0 && is_flawed(i) && mantissas_[i] != 0 && distance < horizon_ &&
          exponents_[i - 1] + math::quick_log(math::abs(mantissas_[i - 1])) < total.log() - 50)
        horizon_ = math::abs(x_[i - 1] - map.anchor);
      if (distance > horizon_) mantissas_[i] = 0, exponents_[i] = -math::infinity;
    }
  }

  /// How far the exponent may rise above `top_` between the nodes, judged by the fall from each of
  /// its peaks. A peak at an end counts only if asked.
  KULLBACK_HD double hidden_rise(bool with_ends) const {
    double rise = 0;
    for (int i = with_ends ? 0 : 1; i < (with_ends ? panel_size : last); ++i) {
      const double own = exponents_[i], before = exponents_[i > 0 ? i - 1 : 1],
                   after = exponents_[i < last ? i + 1 : last - 1];
      const double fall = own - math::min(before, after);
      if (own >= before && own >= after && fall < math::infinity)
        rise = math::max(rise, own + fall - top_);
    }
    return rise;
  }

  KULLBACK_HD_OUTLINED verdict try_panel(substitution map, double lower, double upper) {
    using namespace math;
    if (!spend()) return verdict::taken;
    // Between whole numbers a discrete formula may mean nothing. It is then only ever found to be
    // negligible, or summed term by term.
    bool rounded = function_.only_at_whole_numbers(), sound = false;
    for (;; rounded = true) {
      evaluate(map, lower, upper, rounded);
      sound = scale_values();
      if (!sound && map.outward) {
        cut_at_horizon(map);
        sound = scale_values();
      }
      if ((sound && !has_negative_) || rounded || !function_.discrete()) break;
    }
    if (!sound) {
      int flaw = 1;
      while (flaw < last && !is_flawed(flaw)) ++flaw;
      if (flaw == last && map.is_linear() && !function_.discrete())
        return verdict::undefined_at_end;
      // The nearer half may show that the function has died away before its flaw.
      if (map.outward && !is_flawed(0) && upper - lower > 0.1) return verdict::heavier_below;
      fail_at_first_flaw(flaw == last ? 0 : flaw);
      return verdict::taken;
    }

    const double half = upper / 2 - lower / 2;
    const auto dot = [&](const double* weights, int from = 0, int to = panel_size) {
      V sum = 0;
      for (int i = from; i < to; i += lanes)
        sum = mul_add(load(weights + i), load(values_ + i), sum);
      return sum_of(sum);
    };
    const double below = dot(long_rule.weights, 0, panel_size / 2),
                 above = dot(long_rule.weights, panel_size / 2);
    double sum = half * (below + above), error = 0;
    for (const auto& weights : long_rule.last) error += half * abs(dot(weights));
    if (function_.discrete() && map.is_linear()) {
      double factor = 1 / half;
      sum += (values_[0] + values_[last]) / 2;
      for (const auto& weights : long_rule.correction)
        sum += factor * dot(weights), factor /= half * half;
    }
    last_sum_ = sum = max(sum, 0.);
    if (rounded) error = 100 * sum;
    check_sign(half / panel_size);

    scaled_sum with = total;
    with.add(top_, sum);
    // Rounding in a large exponent is noise that no panel is narrow enough to follow.
    const double noise = 1e-13 * abs(with.shift), gap = top_ - with.shift;
    bool accurate = sum == 0 && error == 0;
    if (!accurate && noise > 0.1) {
      accurate = gap + hidden_rise(true) < noise;
    } else if (!accurate) {
      const double allowed = (tolerance + noise) * with.sum;
      accurate = error * operations::exp(gap) <= allowed;
      if (accurate && error > 1e-3 * sum)
        accurate = error * operations::exp(gap + hidden_rise(false)) <= allowed;
    }
    if (accurate) total = with;
    return accurate || failed() ? verdict::taken
           : below >= above     ? verdict::heavier_below
                                : verdict::heavier_above;
  }

  alignas(64) double x_[panel_size] = {}, mantissas_[panel_size],
                     exponents_[panel_size], values_[panel_size];
  Integrand& function_;
  int budget_;
  bool has_negative_ = false;
  scaled_sum unresolved_;
  double top_ = 0, last_sum_ = 0, unresolved_at_ = 0, horizon_ = math::infinity;
};

}  // namespace kullback::formula
