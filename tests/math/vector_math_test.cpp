#include <gtest/gtest.h>

#include <random>

#include "kernels/math/exponential.hpp"
#include "kernels/math/simd.hpp"
#include "kernels/measures/list.hpp"

// Each function against long double, within the error that its comment states.

namespace kullback::math {
namespace {

using real = long double;
constexpr int samples = 20'000;

template <class T>
class VectorMath : public ::testing::Test {
 protected:
  using limits = std::numeric_limits<T>;

  static T lane(pack<T> vector) {
    T values[pack<T>::lanes];
    vector.store(values);
    return values[pack<T>::lanes - 1];
  }

  static double ulps(T found, real exact) {
    const T nearest = static_cast<T>(exact);
    if (found == nearest && std::isinf(nearest)) return 0;
    if (!std::isfinite(found) || std::isinf(nearest)) return infinity;
    const int exponent = exact == 0 ? limits::min_exponent : std::ilogb(exact) + 1;
    return std::scalbn(std::abs(found - exact),
                       limits::digits - std::max(exponent, limits::min_exponent));
  }

  // In turn evenly among the representable numbers of the range, and evenly along it.
  T draw(T low, T high) {
    if (low < 0 && high > 0) return random_() % 2 == 0 ? draw(low, 0) : draw(0, high);
    if (low < 0) return -draw(std::abs(high), -low);
    if ((even_ = !even_)) return std::uniform_real_distribution<T>(low, high)(random_);
    return from_bits(
        std::uniform_int_distribution<bits_of<T>>(to_bits(low), to_bits(high))(random_));
  }

  template <class Fast>
  double worst_ulps(Fast fast, real (*exact)(real), T low, T high) {
    double worst = 0;
    for (int sample = 0; sample < samples; ++sample) {
      const T x = sample == 0 ? low : sample == 1 ? high : draw(low, high);
      worst = std::max(worst, ulps(lane(fast(pack<T>(x))), exact(x)));
    }
    return worst;
  }

  // Over masses from equal to far apart. The scalar form is the one that a GPU runs.
  template <class Measure>
  double worst_term_error(real (*exact)(real p, real q)) {
    double worst = 0;
    for (int sample = 0; sample < samples; ++sample) {
      const T p = draw(1e-12, 0.25);
      const T q = sample % 3 == 0 ? draw(1e-12, 1)
                                  : p * std::exp(draw(1e-4, 1.3) * (sample % 3 == 1 ? 1 : -1));
      for (const T found : {lane(Measure{}.term(pack<T>(p), pack<T>(q))), Measure{}.term(p, q)}) {
        worst = std::max<double>(worst, std::abs(found / exact(p, q) - 1));
      }
    }
    return worst;
  }

 private:
  std::mt19937_64 random_{1951};
  bool even_ = false;
};
using Precisions = ::testing::Types<float, double>;
TYPED_TEST_SUITE(VectorMath, Precisions);

TYPED_TEST(VectorMath, Log) {
  using limits = typename TestFixture::limits;
  const auto fast = [](auto x) { return log(x); };
  EXPECT_LE(this->worst_ulps(fast, logl, 0, limits::max()), 4);
  EXPECT_LE(this->worst_ulps(fast, logl, 0, limits::min()), 4);
  EXPECT_LE(this->worst_ulps(fast, logl, 0.5, 2), 4);
  EXPECT_LE(
      this->worst_ulps([](auto x) { return highway_log(x); }, logl, limits::min(), limits::max()),
      4);
  const auto normal = [](auto x) { return log_of_normal(x); };
  EXPECT_LE(this->worst_ulps(normal, logl, limits::min(), 0.5), 4);
  EXPECT_LE(this->worst_ulps(normal, logl, 2, limits::max() / 1e8), 4);
  EXPECT_EQ(this->lane(fast(pack<TypeParam>(infinity))), infinity);
}

TYPED_TEST(VectorMath, Log1p) {
  const auto fast = [](auto x) { return log1p(x); };
  EXPECT_LE(this->worst_ulps(fast, log1pl, -1, 2), 4);
  EXPECT_LE(this->worst_ulps(fast, log1pl, 0, TestFixture::limits::max()), 4);
  EXPECT_EQ(this->lane(fast(pack<TypeParam>(infinity))), infinity);
}

TYPED_TEST(VectorMath, Exp) {
  const TypeParam edge = sizeof(TypeParam) == 4 ? 87 : 708;
  const auto fast = [](auto x) { return exp(x); };
  EXPECT_LE(this->worst_ulps(fast, expl, -2 * edge, 2 * edge), 2);
  EXPECT_LE(this->worst_ulps([](auto x) { return exp_to_normal(x); }, expl, -edge, edge), 2);
  EXPECT_EQ(this->lane(fast(pack<TypeParam>(infinity))), infinity);
  EXPECT_EQ(this->lane(fast(pack<TypeParam>(-infinity))), 0);
}

TYPED_TEST(VectorMath, Expm1) {
  const auto fast = [](auto x) { return expm1(x); };
  EXPECT_LE(this->worst_ulps(fast, expm1l, -2, 2), 4);
  EXPECT_LE(this->worst_ulps(fast, expm1l, -800, 800), 4);
  EXPECT_EQ(this->lane(fast(pack<TypeParam>(infinity))), infinity);
  EXPECT_EQ(this->lane(fast(pack<TypeParam>(-infinity))), -1);
}

TYPED_TEST(VectorMath, Atan) {
  const auto fast = [](auto x) { return atan(x); };
  const TypeParam most = TestFixture::limits::max();
  EXPECT_LE(this->worst_ulps(fast, atanl, -4, 4), 3);
  EXPECT_LE(this->worst_ulps(fast, atanl, -most, most), 3);
  EXPECT_LE(this->ulps(this->lane(fast(pack<TypeParam>(-infinity))), atanl(-infinity)), 3);
}

TYPED_TEST(VectorMath, FmaRoundsOnce) {
  for (int sample = 0; sample < 1000; ++sample) {
    const TypeParam a = this->draw(1, 2), b = this->draw(1, 2);
    using V = pack<TypeParam>;
    EXPECT_EQ(this->lane(fma(V(a), V(b), V(-(a * b)))), std::fma(a, b, -(a * b)));
  }
}

TYPED_TEST(VectorMath, ExpOfModerate) {
  const auto fast = [](auto x) { return exp_of_moderate(x); };
  EXPECT_LE(this->worst_ulps(fast, expl, sizeof(TypeParam) == 4 ? -80 : -700, 0), 1.5);
  EXPECT_LE(this->worst_ulps(fast, expl, -2, -0.01), 1.5);
  EXPECT_LE(this->worst_ulps(fast, expl, 0.01, sizeof(TypeParam) == 4 ? 80 : 700), 1.5);
  EXPECT_EQ(this->lane(fast(pack<TypeParam>(0))), 1);
  EXPECT_TRUE(std::isnan(this->lane(fast(pack<TypeParam>(not_a_number)))));
}

TYPED_TEST(VectorMath, LogRatio) {
  using T = TypeParam;
  double worst = 0;
  for (int sample = 0; sample < samples; ++sample) {
    const T a = this->draw(4 * measure::mass_floor<T>, 1);
    const T b = sample % 3 == 0 ? this->draw(measure::mass_floor<T>, 1) : a * this->draw(0.25, 4);
    const real exact = a < b ? -log1pl((real{b} - a) / a) : log1pl((real{a} - b) / b);
    worst = std::max(worst, this->ulps(this->lane(log_ratio(pack<T>(a), pack<T>(b))), exact));
  }
  EXPECT_LE(worst, 4);
}

TYPED_TEST(VectorMath, RoughLog2) {
  using T = TypeParam;
  for (int sample = 0; sample < samples; ++sample) {
    const T x = this->draw(0x1p-100, 1);
    const real exact = log2l(x);
    ASSERT_LE(std::abs(this->lane(rough_log2(pack<T>(x))) - exact),
              (sizeof(T) == 4 ? 2.1e-6 : 1.1e-13) - 2 * TestFixture::limits::epsilon() * exact)
        << x;
  }
  EXPECT_TRUE(std::isfinite(this->lane(rough_log2(pack<T>(0)))));
}

real kl_term(real p, real q) {
  return p * (p < q / 2 ? logl(p / q) : log1pl((p - q) / q)) - (p - q);
}

TYPED_TEST(VectorMath, KlTerm) {
  EXPECT_LE(this->template worst_term_error<measure::kl>(kl_term),
            sizeof(TypeParam) == 4 ? 2e-6 : 2e-14);
}

TYPED_TEST(VectorMath, JsTerm) {
  const auto exact = [](real p, real q) {
    return (kl_term(p, (p + q) / 2) + kl_term(q, (p + q) / 2)) / 2;
  };
  EXPECT_LE(this->template worst_term_error<measure::js>(exact),
            sizeof(TypeParam) == 4 ? 3e-6 : 4.5e-13);
}

}  // namespace
}  // namespace kullback::math
