#include "host/engine/formulas/rough_minima.hpp"

#include <algorithm>

namespace kullback {
namespace {

using position = basic_direction<max_parameters>;
using phase = formula_descent::phase;

class settler {
 public:
  settler(trial_runner& scores, const guesser& guesses, const formula_descent& found,
          double sample_size, const rounding_function& rounding_at)
      : scores_(scores),
        guesses_(guesses),
        rounding_at_(rounding_at),
        result_{found},
        sample_size_(sample_size) {}

  settled_minimum run(bool has_kinks) {
    if (hold_drifting()) return result_;
    if (found().state == phase::converged && !is_sound()) descend_from(theta());
    const bool is_rough = has_kinks && is_sound() && !is_quadratic();
    if (is_sound() && !is_rough) return result_;

    found() = formula_descent(found().set, guesses_.about(theta(), held_));
    if (!(scores_.shrink_simplex(found(), 0.1) && scores_.shrink_simplex(found(), 1e-3))) {
      found().state = phase::stuck;
      return result_;
    }
    const family::parameter_set corners = hold_walls_and_corners();
    const double reached = found().value;
    const family::values best = theta();
    descend_from(best, corners);
    const bool is_smooth = is_sound() && found().value < reached + tolerance::defeated_gain;
    if (is_smooth && corners.empty() && !is_rough) return result_;
    if (is_smooth && std::ranges::count(found().boundary.open, opening::none) < max_parameters)
      return result_;

    const double value = is_smooth ? found().value : reached;
    found() = formula_descent(found().set, guesses_.about(is_smooth ? theta() : best, held_));
    found().value = value;
    found().state = phase::converged;
    measure_curvature();
    return result_;
  }

 private:
  formula_descent& found() { return result_.found; }
  int free() const { return result_.found.space.free; }
  family::values theta() { return found().space(found().position); }
  void ask(const position& at) { scores_.add(found().set, found().space(at)); }
  /// The parameter of a coordinate.
  int parameter_of(int coordinate) {
    int parameter = 0;
    while (found().space.links[parameter].is_fixed() || coordinate-- > 0) ++parameter;
    return parameter;
  }

  void descend_from(const family::values& start, family::parameter_set also_held = {}) {
    found() = formula_descent(found().set, guesses_.about(start, {held_.bits | also_held.bits}));
    formula_descent* only = &found();
    scores_.descend({&only, 1});
  }

  bool is_sound() { return found().state == phase::converged && !found().local.was_misled(); }

  /// Far along the way to a boundary a formula's terms are huge, and a search stops where their
  /// rounding outweighs what is left to gain. A long step back from there, with the other
  /// parameters fitted again, then loses no more than a multiple of that rounding.
  bool hold_drifting() {
    constexpr double step = 5, multiple = 1000;
    const family::values reached = theta();
    const double rounding = rounding_at_(reached);
    const formula_descent original = found();
    for (int i = 0; rounding > 1e-12 && i < original.space.free; ++i) {
      const int parameter = parameter_of(i);
      const family::domain ends = original.space.links[parameter].ends();
      for (const double way : {1., -1.}) {
        family::values back = reached;
        back.at[parameter] = guesses_.about(reached).links[parameter](way * step);
        if (!(rounding_at_(back) < rounding / 10)) continue;
        descend_from(back, {1U << parameter});
        back = theta();
        if (found().value < original.value + std::min(multiple * rounding, 1e-2) &&
            ends.contains(back[parameter]))
          return hold_what_moved(original, back);
        found() = original;
      }
    }
    return false;
  }

  /// The others keep the errors that they have at `back`, where rounding is less.
  bool hold_what_moved(const formula_descent& original, const family::values& back) {
    const family::values reached = original.space(original.position);
    for (int i = 0; i < max_parameters; ++i) {
      const link& map = original.space.links[i];
      double change = map.ends().unbounded(reached[i]) - map.ends().unbounded(back[i]);
      if (!map.ends().has_lower() && !map.ends().has_upper())
        change = 2 * change / std::max(std::abs(reached[i]), map.spread);
      if (map.is_fixed() || std::abs(change) < 1) continue;
      held_.add(i);
      result_.ways.set(i, change > 0 ? drift::to_upper : drift::to_lower);
    }
    descend_from(back);
    for (int i = 0; i < max_parameters; ++i) {
      if (held_.has(i)) found().space.links[i] = link::fixed_at(reached[i]);
    }
    ask(found().position);
    found().value = scores_.score()[0];
    found().state = phase::converged;
    return true;
  }

  /// Whether the curvature holds over a standard error.
  bool is_quadratic() {
    if (std::isnan(sample_size_)) return true;
    for (int axis = 0; axis < free(); ++axis) {
      if (found().boundary.open[axis] != opening::none) continue;
      const double error = 1 / std::sqrt(found().local.curvature[axis] * sample_size_);
      if (error > 1) continue;
      for (const double way : {1., -1.})
        ask(found().position.moved(way * error, found().local.axes[axis]));
      const std::span<const double> values = scores_.score();
      const double rise = (values[0] + values[1] - 2 * found().value) * sample_size_;
      if (rise < 0.5 || std::ranges::min(values) < found().value) return false;
    }
    return true;
  }

  /// Holds the parameters that meet a wall, and returns those that lie on a corner.
  family::parameter_set hold_walls_and_corners() {
    constexpr double reach = 1e-7;
    family::parameter_set corners;
    for (int i = 0; i < free(); ++i) {
      for (const double step : {reach, -reach, 4 * reach, -4 * reach}) {
        position at = found().position;
        at[i] += step;
        ask(at);
      }
      const std::span<const double> values = scores_.score();
      const double near = values[0] + values[1] - 2 * found().value,
                   far = values[2] + values[3] - 2 * found().value;
      // A bend grows fourfold at a corner, sixteenfold where it is smooth, and not at all at a
      // step.
      if (far == math::infinity || (near > 1e-9 && far < 2 * near)) held_.add(parameter_of(i));
      if (scores_.was_at_fault(2) || scores_.was_at_fault(3)) result_.at_wall = parameter_of(i);
      if (near > 1e-13 && far < 10 * near && !held_.has(parameter_of(i)))
        corners.add(parameter_of(i));
    }
    return corners;
  }

  /// Over about two standard errors, across which many corners look like one curve.
  void measure_curvature() {
    auto& local = found().local;
    for (int axis = 0; axis < free(); ++axis) local.set_reach(axis, 0.03);
    for (int round = 0; round < 5 && !std::isnan(sample_size_); ++round) {
      for (int i = 0; i < formula_descent::width(free()); ++i)
        ask(local.stencil(found().position, free(), i));
      const std::span<const double> values = scores_.score();
      if (std::ranges::max(values) == math::infinity) {
        for (int axis = 0; axis < free(); ++axis)
          local.set_reach(axis, 0.03 * std::pow(0.1, round + 1));
        continue;
      }
      local.differentiate<max_parameters>(values.data(), free());
      for (int axis = 0; axis < free(); ++axis)
        local.set_reach(
            axis, std::min(2 / std::sqrt(std::abs(local.curvature[axis]) * sample_size_), 0.3));
    }
  }

  trial_runner& scores_;
  const guesser& guesses_;
  const rounding_function& rounding_at_;
  settled_minimum result_;
  double sample_size_;
  family::parameter_set held_;
};

}  // namespace

void sharpen(trial_runner& scores, formula_descent& found) {
  const int free = found.space.free;
  if (found.state != phase::converged ||
      std::ranges::count(found.boundary.open, opening::none) < max_parameters)
    return;
  const auto reach = [&](int axis) {
    return std::min(1e-3 / std::sqrt(found.local.curvature[axis]), 3e-3);
  };
  for (int axis = 0; axis < free; ++axis) {
    if (!(found.local.curvature[axis] > 1e-7)) return;
  }
  for (int axis = 0; axis < free; ++axis) {
    for (const double steps : {1, -1, 2, -2})
      scores.add(found.set,
                 found.space(found.position.moved(steps * reach(axis), found.local.axes[axis])));
  }
  const double* values = scores.score().data();
  for (int axis = 0; axis < free; ++axis, values += 4) {
    const double slope =
        (8 * (values[0] - values[1]) - (values[2] - values[3])) / (12 * reach(axis));
    const double step = -slope / found.local.curvature[axis];
    if (std::abs(step) < 0.1 * reach(axis))
      found.position = found.position.moved(step, found.local.axes[axis]);
  }
}

settled_minimum settle(trial_runner& scores, const guesser& guesses, const formula_descent& found,
                       bool has_kinks, double sample_size, const rounding_function& rounding_at) {
  return settler(scores, guesses, found, sample_size, rounding_at).run(has_kinks);
}

}  // namespace kullback
