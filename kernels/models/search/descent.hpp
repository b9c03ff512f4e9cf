#pragma once

#include <cstdint>

#include "kernels/models/search/boundary_probe.hpp"
#include "kernels/models/search/newton_step.hpp"

namespace kullback {

/// One search for a minimum, from one start. It asks for `width` candidates at a time and is told
/// their divergences, so it knows no family and no device.
///
/// It first scatters candidates about the start, then takes Newton steps, and probes the end.
template <int most>
class alignas(16) basic_descent {
 public:
  using direction = basic_direction<most>;
  using coordinates = basic_coordinates<most>;
  using quadratic_model = basic_quadratic_model<most>;
  enum class phase : char { scouting, stepping, probing, probing_far, converged, stuck, unused };

  KULLBACK_HD static constexpr int width(int free) { return quadratic_model::stencil_size(free); }
  static constexpr int widest = quadratic_model::stencil_size(most);

  /// How many rounds of candidates to scatter first, and how far from the start.
  struct scouting {
    int rounds;
    double radius;
  };

  KULLBACK_HD basic_descent(std::int64_t data_set, const coordinates& map, scouting plan = {0, 0})
      : state(plan.rounds > 0 ? phase::scouting : phase::stepping),
        set(data_set),
        space(map),
        scouting_(plan) {}

  /// Goes on from the point reached, on other data.
  KULLBACK_HD void resume(std::int64_t data_set) {
    set = data_set;
    state = phase::stepping;
    value = math::infinity;
    step_ = {};
    idle_ = rounds_ = backtracks_ = small_steps_ = 0;
  }

  KULLBACK_HD bool done() const { return state >= phase::converged; }
  KULLBACK_HD bool used() const { return state != phase::unused; }

  /// The family has at most `count` parameters.
  template <int count = most>
  KULLBACK_HD family::values ask(int index) const {
    const double probe = state == phase::probing       ? tolerance::near_probe
                         : state == phase::probing_far ? tolerance::far_probe
                                                       : 0;
    return space.template at<count>(
        state == phase::scouting
            ? scattered(index)
            : local.stencil(position.moved(1, step_), space.free, index, probe));
  }

  template <int count = most>
  KULLBACK_HD void tell(const double* scores) {
    if (state == phase::scouting) {
      scout(scores);
    } else if (state == phase::probing) {
      // On a plateau the derivatives are noise. Only a probe can vouch for one.
      state = boundary.look_near(value, scores + 1, space.free) ? phase::probing_far
              : idle_ >= tolerance::most_idle_rounds            ? phase::stuck
                                                                : phase::converged;
    } else if (state == phase::probing_far) {
      boundary.look_far(value, scores + 1, space.free);
      state = phase::converged;
    } else if (scores[0] < math::infinity && scores[0] <= value + tolerance::rounding * scale()) {
      advance<count>(scores);
    } else {
      backtrack();
    }
    if (++rounds_ >= tolerance::most_rounds && !done()) state = phase::stuck;
    if (state == phase::stuck && has_run_off(tolerance::far_when_stuck)) state = phase::converged;
  }

  phase state;
  basic_boundary_probe<most> boundary;
  std::int64_t set;
  double value = math::infinity;
  coordinates space;
  direction position;
  quadratic_model local;  ///< About `position`.

 private:
  KULLBACK_HD double scale() const { return tolerance::rounding_scale(value); }
  KULLBACK_HD bool has_run_off(double distance) {
    return boundary.has_run_off(position, local.axes, space.free, distance);
  }

  /// The n-th prime, from 0.
  KULLBACK_HD static constexpr int prime(int n) {
    int found = 1;
    while (n >= 0) {
      int divisor = 2;
      for (++found; found % divisor != 0;) ++divisor;
      n -= divisor == found ? 1 : 0;
    }
    return found;
  }

  /// Low-discrepancy points: multiples of the square roots of primes, modulo 1.
  template <int i = 0>
  KULLBACK_HD direction scattered(int index, direction at = {}) const {
    if constexpr (i < most) {
      if (i >= space.free) return at;
      constexpr double square = prime(i);
      const double turns = 0.5 + (rounds_ * width(space.free) + index) * math::sqrt(square);
      at[i] = 2 * scouting_.radius * (turns - math::floor(turns) - 0.5);
      return scattered<i + 1>(index, at);
    } else {
      return at;
    }
  }

  KULLBACK_HD void scout(const double* scores) {
    for (int index = 0; index < width(space.free); ++index) {
      if (scores[index] < value) {
        value = scores[index];
        position = scattered(index);
      }
    }
    if (rounds_ + 1 >= scouting_.rounds) state = phase::stepping;
  }

  KULLBACK_HD void backtrack() {
    if (value == math::infinity) {
      state = phase::stuck;
    } else if (++backtracks_ < tolerance::most_backtracks) {
      step_ = direction().moved(tolerance::backtrack, step_);
    } else if (gain_ < tolerance::defeated_gain * scale()) {
      stop();
    } else {
      distrust_derivatives();
    }
  }

  KULLBACK_HD void distrust_derivatives() {
    step_ = {};
    backtracks_ = 0;
    if (!local.distrust()) state = phase::stuck;
  }

  template <int count>
  KULLBACK_HD void advance(const double* scores) {
    using namespace tolerance;
    position = position.moved(1, step_);
    idle_ = scores[0] < value - rounding * scale() ? 0 : idle_ + 1;
    value = scores[0];
    step_ = {};
    backtracks_ = 0;
    if (idle_ >= most_idle_rounds) {
      state = phase::probing;
      return;
    }
    for (int index = 1; index < width(space.free); ++index) {
      if (!(scores[index] < math::infinity)) return distrust_derivatives();
    }
    local.template differentiate<count>(scores, space.free);
    const double reach_error = local.adapt_reach(space.free, scale());
    if (reach_error > reach_error_to_step) return;

    const newton_step<most> next = local.step(space.free, scale());
    step_ = next.change;
    gain_ = next.gain;
    small_steps_ =
        gain_ < last_gain * scale() && reach_error < reach_error_to_stop ? small_steps_ + 1 : 0;
    if (has_run_off(farthest)) {
      state = phase::converged;
    } else if (small_steps_ > 0 && next.longest < unseen_step) {
      position = position.moved(1, step_);
      value -= gain_ / 2;
      stop();
    } else if (small_steps_ > 1) {
      stop();
    }
  }

  KULLBACK_HD void stop() {
    bool doubtful = false;
    step_ = {};
    for (int i = 0; i < space.free; ++i)
      doubtful |= local.curvature[i] < tolerance::doubtful_curvature;
    state = doubtful ? phase::probing : phase::converged;
  }

  direction step_;
  double gain_ = math::infinity;
  scouting scouting_;
  int idle_ = 0, rounds_ = 0, backtracks_ = 0, small_steps_ = 0;
};
using descent = basic_descent<family::few_parameters>;

}  // namespace kullback
