#include <gtest/gtest.h>

#include <random>

#include "kernels/families/list.hpp"
#include "kernels/models/screen.hpp"

namespace kullback {
namespace {

/// Equal shares on the counts from `start`, or in bins of `width` from there.
struct flat_cells {
  flat_cells(bool as_points, double start, double width) {
    constexpr int count = 200;
    for (int i = 0; i < count; ++i) {
      const auto at = [&](int k) { return family::origin().place(start + k * width); };
      if (as_points) {
        points.push_back({at(i), 1. / count, -std::log(count)});
        inverses.push_back(1 / at(i).x);
        rounded.push_back(rounded_cell::of(&points.back(), i == 0));
      } else {
        intervals.push_back({at(i), at(i + 1), 1. / count, -std::log(count)});
        rounded.push_back(rounded_cell::of(&intervals.back(), i == 0));
      }
    }
    set = {.points = std::ssize(points), .intervals = std::ssize(intervals)};
  }
  cell_run run() {
    return run_of({&set, points.data(), inverses.data(), intervals.data()}, set, 0, 1);
  }

  std::vector<point> points;
  std::vector<double> inverses;
  std::vector<interval> intervals;
  std::vector<rounded_cell> rounded;
  cell_set set;
};

/// The family's example, with each parameter moved by up to `reach` on its unbounded scale.
template <class Family>
family::values near_example(double reach, std::mt19937_64& random) {
  family::values theta = Family::example;
  for (std::size_t i = 0; i < Family::parameters.size(); ++i) {
    const auto [name, domain, role] = Family::parameters[i];
    const double moved =
        domain.unbounded(theta[i]) + std::uniform_real_distribution(-reach, reach)(random);
    theta.at[i] = role == family::role::trials ? 250
                  : family::is_given(role)     ? theta[i]
                                               : domain.bounded(moved);
  }
  return theta;
}

template <class Family>
void check_bounds(int measure, flat_cells cells, bool ordinary) {
  std::mt19937_64 random(7);
  for (int turn = 0; turn < 24; ++turn) {
    const bool wild = turn >= 4;
    const family::values theta = near_example<Family>(wild ? turn : 0.3, random);
    const double exact =
        sum_cells<Family, cell_kinds::intervals_too>(measure, cells.set, cells.run(), theta);
    const double bound = screen_cells<Family>(measure, cells.set, cells.run(), cells.rounded.data(),
                                              cells.rounded.data(), theta);
    SCOPED_TRACE(std::string(Family::name) + ", measure " + std::to_string(measure) + ", turn " +
                 std::to_string(turn));
    if (std::isfinite(bound)) {
      EXPECT_LE(bound, exact + 1e-10 * std::abs(exact) + 1e-11);
    }
    if (ordinary && !wild && cells.intervals.empty()) {
      EXPECT_GT(bound, exact - 2e-3 * (1 + std::abs(exact)));
    }
  }
}

TEST(ScreenBound, IsNeverAboveTheSumAndUsuallyClose) {
  using namespace measure;
  family::list::for_each([]<class Family>(Family) {
    for (const int measure : {list::position_of<kl>, list::position_of<reverse_kl>,
                              list::position_of<js>, list::position_of<hellinger>}) {
      for (const double start : {1., 3e7}) {
        if (Family::support.discrete) check_bounds<Family>(measure, {true, start, 1}, start == 1);
        if (screens_intervals<Family>)
          check_bounds<Family>(measure, {false, start, 0.04}, start == 1);
        if (measure == 0 && !Family::support.discrete && !requires { typename Family::likelihood; })
          check_bounds<Family>(measure, {true, start, 0.04}, start == 1);
      }
    }
  });
}

}  // namespace
}  // namespace kullback
