#pragma once

#include "kernels/math/symmetric_eigen.hpp"
#include "kernels/models/search/coordinates.hpp"
#include "kernels/models/search/tolerances.hpp"

namespace kullback {

template <int most>
struct newton_step {
  basic_direction<most> change;
  double gain = 0;     ///< Twice the fall that it should bring.
  double longest = 0;  ///< Of its parts along the axes.
};

/// A function's slope and curvature about a point. They are central differences along the Hessian's
/// own axes, each over a reach that suits its curvature, which keeps them accurate on ridges and at
/// any scale.
template <int most>
class basic_quadratic_model {
 public:
  using direction = basic_direction<most>;

  /// The centre, a pair of opposite points along each axis, and one along the diagonal of each two.
  KULLBACK_HD static constexpr int stencil_size(int free) { return 1 + free + free * free; }

  KULLBACK_HD basic_quadratic_model() {
    for (int i = 0; i < most; ++i) {
      axes[i][i] = 1;
      reach_[i] = tolerance::first_reach;
    }
  }

  /// With a `probe`, the points along the axes lie that far out instead.
  KULLBACK_HD direction stencil(const direction& centre, int free, int index,
                                double probe = 0) const {
    if (index == 0) return centre;
    const double sign = index % 2 == 1 ? 1 : -1;
    int pair = (index - 1) / 2;
    if (pair < free) return centre.moved(sign * (probe > 0 ? probe : reach_[pair]), axes[pair]);
    int i = 1;
    for (pair -= free; pair >= i; ++i) pair -= i;
    return centre.moved(sign * reach_[i], axes[i]).moved(sign * reach_[pair], axes[pair]);
  }

  /// From the values on the stencil, turns the axes to the Hessian's and finds the slope and
  /// curvature along them. `free` is at most n.
  template <int n>
  KULLBACK_HD void differentiate(const double* values, int free) {
    if constexpr (n > 1) {
      if (free < n) return differentiate<n - 1>(values, free);
    }
    if (free == 0) return;
    const auto bend = [&](int pair) {
      return (values[1 + 2 * pair] - values[0]) + (values[2 + 2 * pair] - values[0]);
    };
    // Each new axis was measured over the reach of the ellipsoid that the old ones span.
    double hessian[n][n], sampled[n][n] = {};
    for (int i = 0, pair = n; i < n; ++i) {
      slope_[i] = (values[1 + 2 * i] - values[2 + 2 * i]) / (2 * reach_[i]);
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

  /// Suits each reach to what was found. Returns the worst factor by which one was off.
  KULLBACK_HD double adapt_reach(int free, double scale) {
    using namespace tolerance;
    double error = 1;
    for (int i = 0; i < free; ++i) {
      const double root = math::sqrt(math::abs(curvature[i]) / scale);
      const double by_curvature =
          math::min(reach_by_curvature / root, reach_by_root_curvature / math::sqrt(root));
      const double by_slope =
          math::min(rise_over_reach * scale / math::abs(slope_[i]), longest_reach);
      const double wanted = trust_ * math::min(by_curvature, by_slope);
      const double factor = math::min(math::max(wanted / reach_[i], most_shrinking), most_growth);
      reach_[i] *= factor;
      error = math::max(error, math::max(factor, 1 / factor));
    }
    return error;
  }

  KULLBACK_HD bool was_misled() const { return trust_ < 1; }
  KULLBACK_HD void set_reach(int axis, double reach) { reach_[axis] = reach; }

  /// Shortens the reaches for good. Returns whether they can still be of use.
  KULLBACK_HD bool distrust() {
    trust_ *= tolerance::distrust;
    reach_ = direction().moved(tolerance::distrust, reach_);
    return trust_ >= tolerance::most_distrust;
  }

  /// -slope / |curvature| along each axis. Dividing by the size, not the sign, leads off saddles.
  KULLBACK_HD newton_step<most> step(int free, double scale) const {
    using namespace tolerance;
    newton_step<most> result;
    for (int i = 0; i < free; ++i) {
      const double bend = math::max(math::abs(curvature[i]), 1e-300), slope = math::abs(slope_[i]);
      double length = slope / bend;
      if (curvature[i] < saddle_curvature * scale)
        length = math::max(length, saddle_step / math::sqrt(bend));
      length = math::min(length, longest_step);
      const double gain = length * (curvature[i] < 0 ? slope + length * bend : slope);
      if (bend < flat && gain < idle_gain) continue;
      result = {result.change.moved(slope_[i] < 0 ? length : -length, axes[i]), result.gain + gain,
                math::max(result.longest, length)};
    }
    return result;
  }

  /// The Hessian: orthonormal axes, and the second derivative along each.
  direction axes[most];
  direction curvature;

 private:
  direction slope_, reach_;
  double trust_ = 1;
};
using quadratic_model = basic_quadratic_model<family::few_parameters>;

}  // namespace kullback
