#pragma once

#include "kernels/pairs/stored_rows.hpp"

// The centres of a centred product, and the bounds on its errors. kernels/measures/pair_forms.hpp
// defines the product.

namespace kullback::pairs {

/// The mean of `count` masses, given as the first and the sum of their differences from it, so
/// that identical rows are their own centre.
template <class T>
KULLBACK_HD centre_bin<T> centre_bin_at(T first, T excess, std::int64_t count, std::int64_t bins) {
  const T mean = mass_of(first) + excess / static_cast<T>(count);
  const T mass = math::max(mean, T(math::is_single<T> ? 0x1p-70 : 0x1p-200));
  const T weight = math::sqrt(mass + T(1e-3) / static_cast<T>(bins));
  return {mass, math::sqrt(mass), weight, 1 / weight};
}

/// A row's offset, and the sizes that bound the errors of its products.
template <class V>
struct row_summary {
  V offset;
  V magnitude;  ///< The sum of |offset| over the bins.
  V norm;       ///< Of the features.
  V gap_sum;    ///< The sum of |gap|.
  V log_peak;   ///< The largest |log|.
};

template <class V>
struct summariser {
  measure::compensated_sum<V> offset;
  V magnitude = V(0);
  V squares = V(0);
  V gap_sum = V(0);
  V log_peak = V(0);

  template <int Features>
  KULLBACK_HD void add(const measure::centred_bin<V, Features>& bin) {
    using namespace math;
    offset.add(bin.offset);
    magnitude += abs(bin.offset);
    for (const V& feature : bin.features) squares = mul_add(feature, feature, squares);
    gap_sum += abs(bin.gap);
    log_peak = max(log_peak, abs(bin.log));
  }
  KULLBACK_HD row_summary<V> summary() const {
    using math::sqrt;
    return {offset.value, magnitude, sqrt(squares), gap_sum, log_peak};
  }
};

/// Decides which entries of a centred product are surely within the bound of `pairwise`.
template <class T>
struct trust_rule {
  static constexpr bool single = math::is_single<T>;
  /// The share of the relative bound that the product may use.
  static constexpr double allowed = 0.9 * (single ? 1e-4 : 1e-10);
  static constexpr double offset_error = single ? 4e-6 : 4e-12;
  /// An entry known to be below this, far under the bound's e^2, is given as 0.
  static constexpr T negligible = single ? 0x1p-52 : 0x1p-150;

  T product_share;
  T offset_share;

  /// For a product whose every term passes through at most this many roundings.
  static trust_rule after_roundings(double roundings, double finish_gain) {
    constexpr double in_features = 16, rounding = std::numeric_limits<T>::epsilon() / 2;
    return {static_cast<T>((roundings + in_features) * rounding * finish_gain / allowed),
            static_cast<T>(offset_error * finish_gain / allowed)};
  }

  /// The least entry that can be trusted. The sum of |terms| of the product is bounded both by
  /// Cauchy-Schwarz and by Holder's inequality; the latter leaves room for underflow in float16.
  template <class V>
  KULLBACK_HD V least(const row_summary<V>& p, const row_summary<V>& q) const {
    using namespace math;
    const V by_norms = p.norm * q.norm;
    const V by_peaks =
        mul_add(p.gap_sum, q.log_peak, mul_add(p.log_peak, q.gap_sum, by_norms * V(0x1p-8)));
    return least_given(min(by_norms, by_peaks), p, q);
  }

  /// The same from any bound on that sum, such as the product of the norms.
  template <class V>
  KULLBACK_HD V least_given(V terms, const row_summary<V>& p, const row_summary<V>& q) const {
    using math::mul_add;
    return mul_add(terms, V(product_share),
                   mul_add(p.magnitude + q.magnitude, V(offset_share), V(negligible / 2)));
  }

  /// Clusters of identical rows would otherwise be recomputed whole.
  KULLBACK_HD static bool vanishes(T entry, T least) {
    return math::abs(entry) + least < negligible;
  }
};

/// The part of an offset that `nearest` can count on, after rounding to float.
template <class V>
KULLBACK_HD V least_offset(const row_summary<V>& row) {
  return row.offset - V(1e-5) * row.magnitude;
}

}  // namespace kullback::pairs
