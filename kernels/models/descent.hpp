#pragma once

#include <cstdint>

#include "kernels/math/symmetric_eigen.hpp"
#include "kernels/models/coordinates.hpp"

namespace kullback {

/// One search for a minimum, from one start. It asks for `width` candidates at a time and is told
/// their divergences, so a back end runs it on its sweep kernels and it knows no family.
///
/// It first scatters candidates about the start, then takes Newton steps. The derivatives are
/// central differences along the Hessian's own axes, each over a reach that suits its curvature,
/// which keeps them accurate on ridges and at any scale.
class descent {
 public:
  enum class phase : char { scouting, stepping, probing, probing_far, converged, stuck };
  static constexpr int most_rounds = 240;

  KULLBACK_HD static constexpr int width(int free) { return 1 + free + free * free; }
  static constexpr int widest = 1 + max_parameters + max_parameters * max_parameters;

  /// How many rounds of candidates to scatter first, and how far from the start.
  struct scouting {
    int rounds;
    double radius;
  };

  descent(std::int64_t data_set, const coordinates& map, scouting plan = {0, 0})
      : set(data_set),
        space(map),
        state(plan.rounds > 0 ? phase::scouting : phase::stepping),
        scouting_(plan) {
    for (int i = 0; i < max_parameters; ++i) {
      axes[i][i] = 1;
      reach_[i] = 1e-4;
    }
  }

  /// Goes on from the point reached, on other data.
  void resume(std::int64_t data_set) {
    set = data_set;
    state = phase::stepping;
    value = math::infinity;
    step_ = {};
    idle_ = rounds_ = retreats_ = settled_ = 0;
  }

  KULLBACK_HD bool done() const { return state >= phase::converged; }

  KULLBACK_HD family::values ask(int index) const {
    if (state == phase::scouting) return space(scattered(index));
    direction at = position.moved(1, step_);
    if (index == 0) return space(at);
    // Pairs of opposite points: along each axis, then along the diagonal of each two.
    const double sign = index % 2 == 1 ? 1 : -1;
    int pair = (index - 1) / 2 - space.free;
    if (pair < 0) {
      const int i = pair + space.free;
      const double reach = state == phase::probing       ? 1
                           : state == phase::probing_far ? 20
                                                         : reach_[i];
      return space(at.moved(sign * reach, axes[i]));
    }
    int i = 1;
    for (; pair >= i; ++i) pair -= i;
    return space(at.moved(sign * reach_[i], axes[i]).moved(sign * reach_[pair], axes[pair]));
  }

  KULLBACK_HD void tell(const double* scores) {
    if (state == phase::scouting) {
      scout(scores);
    } else if (state == phase::probing) {
      probe(scores);
    } else if (state == phase::probing_far) {
      probe_far(scores);
    } else if (scores[0] < math::infinity && scores[0] <= value + 1e-13 * size()) {
      advance(scores);
    } else {
      retreat();
    }
    if (++rounds_ >= most_rounds && !done()) state = phase::stuck;
    // Rounding may end a fall that has no floor before it is as far out as usual.
    if (state == phase::stuck && has_run_off(farthest / 2)) state = phase::converged;
  }

  std::int64_t set;
  coordinates space;
  phase state;
  direction position;
  double value = math::infinity;
  /// The Hessian at `position`: orthonormal axes, and the second derivative along each.
  direction axes[max_parameters];
  direction curvature;
  /// For each axis: +1 or -1 if the divergence does not rise that way, 2 if neither way, else 0.
  signed char open[max_parameters] = {};

 private:
  static constexpr double longest_step = 2;
  static constexpr int most_idle_rounds = 10;
  static constexpr double farthest = 80;
  static constexpr double flat = 1e-10;  // What the accuracy of a divergence cannot tell from 0.

  /// Rounding errors grow with the divergence.
  KULLBACK_HD double size() const { return math::max(1., math::abs(value) / 16); }

  /// Low-discrepancy points: multiples of the square roots of primes, modulo 1.
  KULLBACK_HD direction scattered(int index) const {
    constexpr double roots[max_parameters] = {1.41421356237, 1.73205080757, 2.2360679775,
                                              2.64575131106, 3.31662479036};
    direction at;
    for (int i = 0; i < max_parameters; ++i) {
      const double turns = 0.5 + (rounds_ * width(space.free) + index) * roots[i];
      if (i < space.free) at[i] = 2 * scouting_.radius * (turns - math::floor(turns) - 0.5);
    }
    return at;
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

  KULLBACK_HD void retreat() {
    if (value == math::infinity) {
      state = phase::stuck;
    } else if (++retreats_ < 6) {
      step_ = direction().moved(0.25, step_);
    } else if (gain_ < 1e-9 * size()) {
      settle();
    } else {
      distrust_derivatives();
    }
  }

  KULLBACK_HD void distrust_derivatives() {
    step_ = {};
    retreats_ = 0;
    caution_ /= 8;
    reach_ = direction().moved(1. / 8, reach_);
    if (caution_ < 1e-9) state = phase::stuck;
  }

  KULLBACK_HD void advance(const double* scores) {
    position = position.moved(1, step_);
    idle_ = scores[0] < value - 1e-13 * size() ? 0 : idle_ + 1;
    value = scores[0];
    retreats_ = 0;
    // On a plateau the derivatives are noise and never settle. Only a probe can vouch for one.
    if (idle_ >= most_idle_rounds) {
      step_ = {};
      state = phase::probing;
      return;
    }
    for (int index = 1; index < width(space.free); ++index) {
      if (!(scores[index] < math::infinity)) return distrust_derivatives();
    }
    differentiate(scores);
    const double misfit = adapt_reach();
    step_ = {};
    if (misfit > 300) return;

    gain_ = 0;
    double longest = 0;
    for (int i = 0; i < space.free; ++i) {
      // Dividing by the curvature's size, not its sign, leads away from saddles.
      const double bend = math::max(math::abs(curvature[i]), 1e-300);
      double length = math::abs(slope_[i]) / bend;
      if (curvature[i] < -1e-6 * size()) length = math::max(length, 0.1 / math::sqrt(bend));
      length = math::min(length, longest_step);
      const double gain =
          length * (curvature[i] < 0 ? math::abs(slope_[i]) + length * bend : math::abs(slope_[i]));
      if (bend < flat && gain < 1e-12) continue;
      gain_ += gain;
      longest = math::max(longest, length);
      step_ = step_.moved(slope_[i] < 0 ? length : -length, axes[i]);
    }

    settled_ = gain_ < 4e-12 * size() && misfit < 8 ? settled_ + 1 : 0;
    if (has_run_off(farthest)) {
      state = phase::converged;
    } else if (settled_ > 0 && longest < 1e-5) {
      position = position.moved(1, step_);
      value -= gain_ / 2;
      settle();
    } else if (settled_ > 1) {
      settle();
    }
  }

  /// Whether the divergence has kept falling so far out that it has no floor. Opens those axes.
  KULLBACK_HD bool has_run_off(double distance) {
    bool found = false;
    for (int i = 0; i < space.free; ++i) {
      double travelled = 0;
      for (int k = 0; k < space.free; ++k) travelled += position[k] * axes[i][k];
      if (math::abs(travelled) < distance) continue;
      open[i] = travelled > 0 ? 1 : -1;
      found = true;
    }
    return found;
  }

  /// Turns the axes to the Hessian's, and finds the slope and curvature along them.
  template <int n = max_parameters>
  KULLBACK_HD void differentiate(const double* scores) {
    if constexpr (n > 1) {
      if (space.free < n) return differentiate<n - 1>(scores);
    }
    if (space.free == 0) return;
    const auto bend = [&](int pair) {
      return (scores[1 + 2 * pair] - value) + (scores[2 + 2 * pair] - value);
    };
    // Each new axis was measured over the reach of the ellipsoid that the old ones span.
    double hessian[n][n], sampled[n][n] = {};
    for (int i = 0, pair = n; i < n; ++i) {
      slope_[i] = (scores[1 + 2 * i] - scores[2 + 2 * i]) / (2 * reach_[i]);
      sampled[i][i] = 1 / reach_[i];
      hessian[i][i] = bend(i) / (reach_[i] * reach_[i]);
      for (int j = 0; j < i; ++j) {
        hessian[i][j] = hessian[j][i] =
            (bend(pair++) - bend(i) - bend(j)) / (2 * reach_[i] * reach_[j]);
      }
    }
    math::diagonalise(hessian, [&](int i, int j, double cosine, double sine) {
      const auto turn = [=](double& a, double& b) {
        const double old = a;
        a = cosine * old - sine * b;
        b = sine * old + cosine * b;
      };
      turn(slope_[i], slope_[j]);
      for (int k = 0; k < n; ++k) {
        turn(axes[i][k], axes[j][k]);
        turn(sampled[i][k], sampled[j][k]);
      }
    });
    for (int i = 0; i < n; ++i) {
      curvature[i] = hessian[i][i];
      double square = 0;
      for (int k = 0; k < n; ++k) square += sampled[i][k] * sampled[i][k];
      reach_[i] = 1 / math::sqrt(square);
    }
  }

  /// Balances truncation against rounding. Returns the worst factor by which a reach was off.
  KULLBACK_HD double adapt_reach() {
    double misfit = 1;
    for (int i = 0; i < space.free; ++i) {
      const double root = math::sqrt(math::abs(curvature[i]) / size());
      const double by_curvature = math::min(1e-4 / root, 1e-3 / math::sqrt(root));
      const double wanted =
          caution_ * math::min(by_curvature, math::min(1e-3 * size() / math::abs(slope_[i]), 0.3));
      const double factor = math::min(math::max(wanted / reach_[i], 1e-3), 100.);
      reach_[i] *= factor;
      misfit = math::max(misfit, math::max(factor, 1 / factor));
    }
    return misfit;
  }

  KULLBACK_HD void settle() {
    bool suspect = false;
    step_ = {};
    for (int i = 0; i < space.free; ++i) suspect |= curvature[i] < 1e-3;
    state = suspect ? phase::probing : phase::converged;
  }

  /// A search that runs towards a boundary slows down as if it had converged; a long step tells.
  KULLBACK_HD void probe(const double* scores) {
    state = idle_ >= most_idle_rounds ? phase::stuck : phase::converged;
    for (int i = 0; i < space.free; ++i) {
      const bool forward = scores[1 + 2 * i] < value + flat,
                 backward = scores[2 + 2 * i] < value + flat;
      open[i] = forward && backward ? 2 : forward ? 1 : backward ? -1 : 0;
      level_[i] = open[i] != 0 && math::min(scores[1 + 2 * i], scores[2 + 2 * i]) > value - flat;
      if (level_[i]) state = phase::probing_far;
    }
  }

  /// On a plateau, the way to the boundary is the one on which the plateau does not end.
  KULLBACK_HD void probe_far(const double* scores) {
    for (int i = 0; i < space.free; ++i) {
      const double forward = scores[1 + 2 * i] - value, backward = scores[2 + 2 * i] - value;
      if (open[i] == 2) {
        if (backward > 100 * math::max(forward, flat)) open[i] = 1;
        if (forward > 100 * math::max(backward, flat)) open[i] = -1;
      } else if (level_[i] && (open[i] == 1 ? forward : backward) > 1e-2) {
        open[i] = static_cast<signed char>(-open[i]);
      }
    }
    state = phase::converged;
  }

  direction slope_, step_, reach_;
  double gain_ = math::infinity;  // Twice the fall that `step_` should bring.
  double caution_ = 1;
  bool level_[max_parameters] = {};  // Open, but not falling.
  scouting scouting_;
  int idle_ = 0, rounds_ = 0, retreats_ = 0, settled_ = 0;
};

}  // namespace kullback
