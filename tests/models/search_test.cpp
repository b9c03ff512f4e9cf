#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <vector>

#include "kernels/models/search/descent.hpp"

// The parts of a descent, on functions whose minima and derivatives are known.

namespace kullback::testing {
namespace {

using function = std::function<double(double x, double y)>;

std::vector<double> on_stencil(const quadratic_model& local, const function& f, direction centre,
                               double probe = 0) {
  std::vector<double> values;
  for (int index = 0; index < quadratic_model::stencil_size(2); ++index) {
    const direction at = local.stencil(centre, 2, index, probe);
    values.push_back(f(at[0], at[1]));
  }
  return values;
}

quadratic_model model_of(const function& f, direction centre) {
  quadratic_model local;
  for (int round = 0; round < 4; ++round) {
    local.differentiate<2>(on_stencil(local, f, centre).data(), 2);
    local.adapt_reach(2, 1);
  }
  return local;
}

TEST(NewtonStep, ReachesTheMinimumOfAQuadraticAtOnce) {
  // Curvatures of 4 along (1, 1) and 40,000 across it, about (0.3, 0.299).
  const function ridge = [](double x, double y) {
    return std::pow(x + y - 0.599, 2) + 1e4 * std::pow(x - y - 0.001, 2);
  };
  const quadratic_model local = model_of(ridge, {});
  const auto [gentle, steep] = std::minmax({local.curvature[0], local.curvature[1]});
  EXPECT_NEAR(gentle, 4, 1e-5);
  EXPECT_NEAR(steep, 4e4, 0.1);
  const newton_step step = local.step(2, 1);
  EXPECT_NEAR(step.change[0], 0.3, 1e-6);
  EXPECT_NEAR(step.change[1], 0.299, 1e-6);
  EXPECT_NEAR(step.gain / 2, ridge(0, 0), 1e-6);
}

TEST(NewtonStep, LeavesASaddleAndIsNeverTooLong) {
  const newton_step off = model_of([](double x, double y) { return x * x - y * y; }, {}).step(2, 1);
  EXPECT_NEAR(off.change[0], 0, 1e-9);
  EXPECT_NEAR(std::abs(off.change[1]), tolerance::saddle_step / std::sqrt(2.), 1e-6);
  const newton_step far =
      model_of([](double x, double y) { return std::pow(x - 50, 2) + y * y; }, {}).step(2, 1);
  EXPECT_NEAR(far.change[0], tolerance::longest_step, 1e-6);
}

std::vector<opening> probed(const function& f) {
  const quadratic_model local;
  boundary_probe probe;
  if (probe.look_near(f(0, 0), on_stencil(local, f, {}, tolerance::near_probe).data() + 1, 2))
    probe.look_far(f(0, 0), on_stencil(local, f, {}, tolerance::far_probe).data() + 1, 2);
  return {probe.open[0], probe.open[1]};
}

TEST(BoundaryProbe, FindsTheWayInWhichAFunctionDoesNotRise) {
  using enum opening;
  EXPECT_EQ(probed([](double x, double y) { return 1e-5 * (x * x + y * y); }),
            (std::vector{none, none}));
  EXPECT_EQ(probed([](double x, double y) { return std::exp(-x - 15) + y * y; }),
            (std::vector{forward, none}));
  EXPECT_EQ(probed([](double x, double) { return x * x; }), (std::vector{none, both}));
  // Level within a step on both sides, but only one side stays so.
  EXPECT_EQ(probed([](double x, double y) { return x * x + std::exp(y - 30); }),
            (std::vector{none, backward}));
}

descent descended(const function& f, family::domain ends, double x, double y) {
  descent search(0, {{link::within(ends, x), link::within(ends, y)}, 2});
  while (!search.done()) {
    std::vector<double> scores;
    for (int index = 0; index < descent::width(2); ++index) {
      const family::values at = search.ask(index);
      scores.push_back(f(at[0], at[1]));
    }
    search.tell(scores.data());
  }
  return search;
}

TEST(Descent, FollowsRosenbrocksValleyInAnyDomain) {
  const function valley = [](double x, double y) {
    return std::pow(1 - x, 2) + 100 * std::pow(y - x * x, 2);
  };
  for (const family::domain ends :
       {family::real, {-3, math::infinity}, {-math::infinity, 4}, {-2, 3}}) {
    const descent search = descended(valley, ends, -1.2, 1);
    EXPECT_EQ(search.state, descent::phase::converged) << ends.lower << ' ' << ends.upper;
    EXPECT_NEAR(search.space(search.position)[0], 1, 1e-6);
    EXPECT_NEAR(search.space(search.position)[1], 1, 1e-6);
    EXPECT_EQ(search.boundary.open[0], opening::none);
  }
}

TEST(Descent, SaysWhenTheMinimumIsAtAnEndOrNowhere) {
  const descent ran_off = descended([](double x, double y) { return 1 / x + std::pow(y - 2, 2); },
                                    family::positive, 1, 1);
  EXPECT_EQ(ran_off.state, descent::phase::converged);
  EXPECT_GT(ran_off.space(ran_off.position)[0], 1e9);
  EXPECT_NEAR(ran_off.space(ran_off.position)[1], 2, 1e-6);
  EXPECT_EQ(ran_off.boundary.open[0], opening::forward);
  EXPECT_EQ(descended([](double, double) { return math::infinity; }, family::real, 0, 0).state,
            descent::phase::stuck);
}

TEST(Domain, HasOneTransformWithItsInverseAndSlope) {
  for (const family::domain ends : {family::real,
                                    family::positive,
                                    family::unit,
                                    {-3, math::infinity},
                                    {-math::infinity, 4},
                                    {-2, 3}}) {
    for (const double x : {0.01, 0.4, 0.93}) {
      EXPECT_NEAR(ends.bounded(ends.unbounded(x)), x, 1e-14);
      EXPECT_NEAR((ends.unbounded(x + 1e-6) - ends.unbounded(x - 1e-6)) / 2e-6, ends.stretch(x),
                  1e-5);
      EXPECT_NEAR(link::within(ends, x)(0), x, 1e-14);
    }
  }
}

}  // namespace
}  // namespace kullback::testing
