#include <gtest/gtest.h>

#include "kernels/families/cell_mass.hpp"
#include "kernels/families/list.hpp"
#include "kernels/models/family_traits.hpp"

namespace kullback::family {
namespace {

struct without_tails : exponential {
  static void log_survival();
};
struct misspelt_recurrence : poisson {
  struct recurrence {
    static double step(double, const candidate<double>&);
  };
};
/// A sum that is shared may not depend on a second parameter.
struct anchored_on_both : negative_binomial {
  struct likelihood : negative_binomial::likelihood {
    static values anchor(const moments&, const values&);
  };
};
struct limit_on_other_outcomes : logseries {
  struct limit {
    using family = poisson;
    [[maybe_unused]] static constexpr std::string_view meaning = "none";
    [[maybe_unused]] static constexpr std::array parameters{tends_to(0)};
  };
};

TEST(FamilyParts, OneThatIsNotWholeIsRefused) {
  EXPECT_TRUE(distribution<exponential> && distribution<negative_binomial>);
  EXPECT_FALSE(distribution<without_tails>);
  EXPECT_FALSE(distribution<misspelt_recurrence>);
  EXPECT_FALSE(distribution<anchored_on_both>);
  EXPECT_FALSE(distribution<limit_on_other_outcomes>);
}

TEST(FamilyParts, WhatASumDependsOnFollowsFromThem) {
  using enum family_traits::sums;
  EXPECT_EQ(family_traits::of<normal>(0).likelihood_sums, none);
  EXPECT_EQ(family_traits::of<poisson>(0).likelihood_sums, one);
  EXPECT_EQ(family_traits::of<binomial>(0).likelihood_sums, by_first);
  EXPECT_EQ(family_traits::of<weibull>(0).likelihood_sums, by_first);
  EXPECT_EQ(family_traits::of<cauchy>(0).likelihood_sums, by_candidate);
}

/// Exceeds x with chance ((5 - x) / 3)^shape, from 2 to 5. Its formulas are wrong outside that.
struct bounded_power {
  static constexpr outcomes support{{2, 5, true, true}};
  template <class V>
  using candidate = V;
  static double log_pdf(outcome at, double shape) {
    return std::log(shape / 3) + (shape - 1) * std::log((5 - at.x) / 3);
  }
  static double log_survival(outcome at, double shape) { return shape * std::log((5 - at.x) / 3); }
};

TEST(FamilyParts, ABoundedSupportHoldsAllTheMass) {
  auto exact = cell_walk<bounded_power, double>();
  difference_walk<bounded_power, double> quick;
  const double edges[] = {-infinity, 1, 3, 4, 7, infinity},
               masses[] = {0, 5. / 9, 3. / 9, 1. / 9, 0};
  for (int i = 0; i < 5; ++i) {
    const outcome lower{edges[i], 0}, upper{edges[i + 1], 0};
    EXPECT_NEAR(std::exp(exact.log_mass(lower, upper, {}, 2)), masses[i], 1e-15) << i;
    const double above = quick.value_of(quick.tail_at(upper, 2));
    EXPECT_NEAR(quick.mass(lower, upper, above, 2), masses[i], 1e-15) << i;
  }
}

}  // namespace
}  // namespace kullback::family
