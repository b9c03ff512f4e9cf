#include <gtest/gtest.h>

#include <boost/math/special_functions/digamma.hpp>
#include <random>

#include "kernels/math/beta_tails.hpp"
#include "kernels/math/simd.hpp"

// The vector functions of sweeps against long double, within the errors that their comments state.
// The tails of the beta and gamma are held to the reference through the families that use them.

namespace kullback::math {
namespace {

using real = long double;
using vector = pack<double>;
constexpr double ulp = 0x1p-52;

/// The worst error over arguments spread evenly in log x, as a share of the result or of `floor`.
template <class Fast, class Exact>
double worst_error(Fast fast, Exact exact, double low, double high, double floor = 0) {
  std::mt19937_64 random(8);
  std::uniform_real_distribution<double> exponent(std::log(low), std::log(high));
  real worst = 0;
  for (int sample = 0; sample < 5000; ++sample) {
    const double x = std::exp(exponent(random));
    const real wanted = exact(real(x));
    const real error =
        std::abs(max_of_lanes(fast(vector(x))) - wanted) / std::max<real>(std::abs(wanted), floor);
    if (!(error <= worst)) worst = std::isnan(error) ? infinity : error;
  }
  return static_cast<double>(worst);
}

TEST(SpecialFunctions, QuickLog) {
  const auto fast = [](vector x) { return quick_log(x); };
  EXPECT_LE(worst_error(fast, logl, 1e-320, 1e308, 1), 2 * ulp);
  EXPECT_LE(worst_error(fast, logl, 0.25, 4, 1), 2 * ulp);
  EXPECT_EQ(max_of_lanes(fast(0)), -infinity);
  EXPECT_EQ(max_of_lanes(fast(infinity)), infinity);
}

TEST(SpecialFunctions, QuickInverse) {
  EXPECT_LE(worst_error([](vector x) { return quick_inverse(x); }, [](real x) { return 1 / x; },
                        1e-300, 1e300),
            ulp);
}

TEST(SpecialFunctions, LogSpace) {
  EXPECT_LE(worst_error([](vector x) { return log_complement(-x); },
                        [](real x) { return logl(-expm1l(-x)); }, 1e-300, 1e3, 1),
            1e-15);
  EXPECT_LE(worst_error([](vector x) { return log_add(vector(0), -x); },
                        [](real x) { return log1pl(expl(-x)); }, 1e-6, 1e3, 1),
            5e-16);
  const auto quotient = [](vector x) { return log_quotient(x, vector(3)); };
  EXPECT_LE(worst_error(
                quotient, [](real x) { return log1pl((x - 3) / 3); }, 2.999, 3.001),
            4 * ulp);
  EXPECT_LE(worst_error(
                quotient, [](real x) { return logl(x / 3); }, 1e-320, 1e308),
            4 * ulp);
}

TEST(SpecialFunctions, FactorialRemainder) {
  EXPECT_LE(worst_error([](vector x) { return factorial_remainder(x); },
                        [](real x) { return lgammal(x + 1) - x * logl(x) + x; }, 1e-20, 1e3, 1),
            1e-14);
}

TEST(SpecialFunctions, Deviance) {
  const auto fast = [](vector x) { return deviance(x, vector(1), x - 1); };
  const auto exact = [](real x) { return x * logl(x) - (x - 1); };
  EXPECT_LE(worst_error(fast, exact, 1e-300, 1e300), 2e-14);
  EXPECT_LE(worst_error(fast, exact, 0.5, 0.999), 2e-14);
  EXPECT_LE(worst_error(fast, exact, 1.001, 2), 2e-14);
}

TEST(SpecialFunctions, MillsRatio) {
  const auto exact = [](real z) {
    return erfcl(z / sqrtl(2)) * expl(z * z / 2) * sqrtl(std::numbers::pi_v<real> / 2);
  };
  EXPECT_LE(worst_error([](vector z) { return mills_ratio(z); }, exact, 1e-4, 30), 2e-15);
}

TEST(SpecialFunctions, Digamma) {
  EXPECT_LE(worst_error([](vector x) { return digamma(x); },
                        [](real x) { return boost::math::digamma(x); }, 1, 1e15, 1),
            1e-14);
}

}  // namespace
}  // namespace kullback::math
