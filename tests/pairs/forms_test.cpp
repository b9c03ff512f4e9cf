#include <gtest/gtest.h>

#include "kernels/pairs/grouping.hpp"

// The facts about single bins that the kernels rest on, scanned over every ratio of two masses.

namespace kullback::pairs {
namespace {

long double exact_js(long double p, long double q) {
  const long double middle = (p + q) / 2, s = (p - q) / (p + q);
  if (std::abs(s) > 0.5) {
    return ((p > 0 ? p * std::log(p / middle) : 0) + (q > 0 ? q * std::log(q / middle) : 0)) / 2;
  }
  return middle * (s * std::atanh(s) + std::log1p(-s * s) / 2);
}

/// Calls check(q) for q = p e^-t, with t from 0.01 to 50, and for an empty bin.
template <class T, class Check>
void scan_below(T p, const Check& check) {
  for (double t = 0.01; t < 50; t *= 1.0005) check(static_cast<T>(p * std::exp(-t)));
  check(T(0));
}

template <class T>
class Forms : public ::testing::Test {};
using Precisions = ::testing::Types<float, double>;
TYPED_TEST_SUITE(Forms, Precisions);

TYPED_TEST(Forms, DirectJsTermUsesUnderHalfOfTheRelativeBound) {
  using T = TypeParam;
  using form = measure::js_by_roots;
  const T p = 0.25;  // Its root is exact.
  scan_below(p, [&](T q) {
    T left[form::features], right[form::features], sum[1] = {};
    form{}.expand(p, left);
    form{}.expand(q, right);
    form{}.add(
        sum, [&](int, int feature) { return left[feature]; }, right);
    const long double root = right[form::root], exact = exact_js(p, root * root);
    ASSERT_LE(std::abs(sum[0] - exact), (sizeof(T) == 4 ? 4e-5 : 4e-11) * exact) << q;
  });
}

template <class Measure, class T>
void expect_a_close_lower_bound(double least_share) {
  const Measure measure{};
  const T p = 0.3;
  for (const T mean : {0.3, 1.0, 0.02, 1e-9, 0.0}) {
    const centre_bin<T> centre = centre_bin_at<T>(mean, 0, 1, 100);
    const auto left = measure.template centred<side::p>(p, centre);
    scan_below(p, [&](T q) {
      const auto right = measure.template centred<side::q>(q, centre);
      const long double real = left.features[0] - right.features[0];
      const long double imaginary = left.features[1] - right.features[1];
      const long double share =
          (real * real + imaginary * imaginary) / 2 / measure.term(double{p}, double{q});
      ASSERT_LE(share, 1) << Measure::name << ": " << q << " from " << mean;
      ASSERT_GE(share, least_share) << Measure::name << ": " << q << " from " << mean;
    });
  }
}

TYPED_TEST(Forms, EachSpiralIsACloseLowerBoundFromAnyCentre) {
  measure::list::for_each([]<class Measure>(Measure) {
    if constexpr (Measure::centred_features > 0 && !Measure::centred_exactly) {
      static_assert(Measure::symmetric && !measure::log_sides_of<Measure>().any());
      expect_a_close_lower_bound<Measure, TypeParam>(Measure::name == "js" ? 0.92 : 0.8);
    }
  });
}

TEST(Grouping, FindsClustersWithinClustersAndNoneInNoise) {
  std::vector<sketch<float>> nested(90), noise(90);
  for (int row = 0; row < 90; ++row) {
    for (int entry = 0; entry < sketch_size; ++entry) {
      const auto random = [&](int seed) {
        return scrambled(seed * sketch_size + entry) * 0x1p-32F;
      };
      noise[row][entry] = random(100 + row);
      nested[row][entry] =
          random(row % 2) + 1e-2F * random(10 + row % 6) + 1e-5F * noise[row][entry];
    }
  }
  std::vector<cluster<float>> found;
  find_clusters<float>(noise, found);
  EXPECT_TRUE(found.empty());
  find_clusters<float>(nested, found);
  EXPECT_EQ(found.size(), 8);
  EXPECT_EQ(std::ranges::count(found, 0, &cluster<float>::parent), 2);
}

}  // namespace
}  // namespace kullback::pairs
