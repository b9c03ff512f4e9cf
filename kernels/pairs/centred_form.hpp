#pragma once

#include "kernels/pairs/stored_mass.hpp"

// Many measures are a matrix product once rows are taken relative to a centre c:
//
//     D(p || q) = offset(p) + offset(q) - features(p) . features(q)
//
// For KL these are KL(p || c), KL(c || q), p - c and log(q / c). All four shrink as the rows near
// the centre, and the rounding errors shrink with them.

namespace kullback::pairs {

enum class side { p, q };

/// Longer rows are summed directly: the norms below are plain sums, good to 2% up to this length.
inline constexpr std::int64_t most_centred_bins = 1 << 18;

template <class V>
struct alignas(16) alignas(V) centre_bin {
  V mass;
  V root;
  /// Logs are multiplied by this and differences divided by it, which evens out their sizes.
  V weight;
  V inverse_weight;
};

/// The mean of `count` masses, given as the first and the sum of their differences from it, so
/// that identical rows are their own centre.
template <class T>
KULLBACK_HD centre_bin<T> centre_bin_at(T first, T excess, std::int64_t count, std::int64_t bins) {
  const T mean = mass_of(first) + excess / static_cast<T>(count);
  const T mass = math::max(mean, T(math::is_single<T> ? 0x1p-70 : 0x1p-200));
  const T weight = math::sqrt(mass + T(1e-3) / static_cast<T>(bins));
  return {mass, math::sqrt(mass), weight, 1 / weight};
}

/// One bin of a row, seen from the centre.
template <class V, int Features>
struct centred_bin {
  V offset;
  V features[Features];
  /// The unweighted difference and log among the features, or 0 where there is none.
  V gap = V(0);
  V log = V(0);
};

/// A measure with a centred form restates this with
///
///     template <side Side, class V> static centred_bin<V, features> at(V stored, centre_bin<V> c);
///
/// Where the measure is infinite the form may give anything finite. An `exact` form serves
/// `pairwise` and `nearest`; any other is a lower bound, and serves `nearest`.
template <class Measure>
struct centred_form {
  static constexpr int features = 0;
  static constexpr bool exact = false;
};

/// log(x / c), or 0 for an empty bin, which is only of use against another empty bin.
template <class V>
KULLBACK_HD V log_over_centre(V stored, V centre) {
  using namespace math;
  // In the order of kl::term(c, x), with which it shares its work.
  const V inverse = log_ratio(measure::floored(centre), measure::floored(stored));
  return select(stored == V(0), V(0), depth_of(stored) - inverse);
}

template <class V>
KULLBACK_HD centred_bin<V, 1> gap_feature(V offset, V mass, const centre_bin<V>& c) {
  const V gap = mass - c.mass;
  return {.offset = offset, .features = {gap * c.inverse_weight}, .gap = gap};
}

template <class V>
KULLBACK_HD centred_bin<V, 1> log_feature(V offset, V log, const centre_bin<V>& c) {
  return {.offset = offset, .features = {log * c.weight}, .log = log};
}

template <>
struct centred_form<measure::kl> {
  static constexpr int features = 1;
  static constexpr bool exact = true;

  template <side Side, class V>
  KULLBACK_HD static centred_bin<V, features> at(V stored, const centre_bin<V>& c) {
    using namespace math;
    if constexpr (Side == side::p) {
      return gap_feature(measure::kl::term(mass_of(stored), c.mass), mass_of(stored), c);
    } else {
      // An empty bin cancels the offset c of an empty bin of p.
      const V offset = measure::kl::term(c.mass, stored) - c.mass * depth_of(stored);
      return log_feature(select(stored == V(0), -c.mass, offset), log_over_centre(stored, c.mass),
                         c);
    }
  }
};

template <>
struct centred_form<measure::reverse_kl> {
  static constexpr int features = 1;
  static constexpr bool exact = true;

  template <side Side, class V>
  KULLBACK_HD static centred_bin<V, features> at(V stored, const centre_bin<V>& c) {
    constexpr side swapped = Side == side::p ? side::q : side::p;
    return centred_form<measure::kl>::at<swapped>(stored, c);
  }
};

template <>
struct centred_form<measure::jeffreys> {
  static constexpr int features = 2;
  static constexpr bool exact = true;

  template <side Side, class V>
  KULLBACK_HD static centred_bin<V, features> at(V stored, const centre_bin<V>& c) {
    const V gap = mass_of(stored) - c.mass;
    const V log = log_over_centre(stored, c.mass);
    centred_bin<V, features> bin{.offset = gap * log, .features = {}, .gap = gap, .log = log};
    bin.features[Side == side::p ? 0 : 1] = gap * c.inverse_weight;
    bin.features[Side == side::p ? 1 : 0] = log * c.weight;
    return bin;
  }
};

template <>
struct centred_form<measure::cross_entropy> {
  static constexpr int features = 1;
  static constexpr bool exact = true;

  template <side Side, class V>
  KULLBACK_HD static centred_bin<V, features> at(V stored, const centre_bin<V>& c) {
    if constexpr (Side == side::p) {
      return gap_feature(measure::cross_entropy::term(mass_of(stored), c.mass), mass_of(stored), c);
    } else {
      const V log = log_over_centre(stored, c.mass);
      return log_feature(-c.mass * log, log, c);
    }
  }
};

template <>
struct centred_form<measure::hellinger> {
  static constexpr int features = 1;
  static constexpr bool exact = true;

  template <side, class V>
  KULLBACK_HD static centred_bin<V, features> at(V mass, const centre_bin<V>& c) {
    using math::sqrt;
    const V gap = sqrt(mass) - c.root;
    // The product is neither of differences nor of logs. Huge ones leave the norms to bound it.
    return {.offset = V(0.5) * gap * gap, .features = {gap}, .gap = V(0x1p20), .log = V(0x1p20)};
  }
};

template <measure::has_spiral_bound Measure>
struct centred_form<Measure> {
  static constexpr int features = 2;
  static constexpr bool exact = false;
  static constexpr double frequency = Measure::spiral.frequency;
  static constexpr double root_of_share = Measure::spiral.root_of_share;

  /// z(x) - z(c), turned so that z(c) is real.
  template <side, class V>
  KULLBACK_HD static centred_bin<V, features> at(V mass, const centre_bin<V>& c) {
    using namespace math;
    constexpr double pi = std::numbers::pi;
    const V turns = log_over_centre(mass, c.mass) * V(frequency / (2 * pi));
    const V half_angle = (turns - floor(turns + V(0.5))) * V(pi);
    const V square = half_angle * half_angle;
    const V sine = half_angle * polynomial(square, 1, -1. / 6, 1. / 120, -1. / 5040, 1. / 362880);
    const V cosine = polynomial(square, 1, -1. / 2, 1. / 24, -1. / 720, 1. / 40320, -1. / 3628800);
    const V root = sqrt(mass);
    const V chord = (root + root) * sine;
    const V real = (quotient(mass - c.mass, root + c.root) - chord * sine) * V(root_of_share);
    const V imaginary = chord * cosine * V(root_of_share);
    return {.offset = V(0.5) * mul_add(real, real, imaginary * imaginary),
            .features = {real, imaginary}};
  }
};

/// What the choice of a method depends on.
struct measure_facts {
  bool symmetric;
  log_sides logs;
  int centred_features;  ///< For each bin, or 0 where there is no centred form.
  bool centred_exactly;

  static measure_facts of(int measure) {
    measure_facts facts{};
    visit_sum(measure, [&](auto chosen) {
      using Measure = decltype(chosen);
      facts = {Measure::symmetric, log_sides::of<Measure>(), centred_form<Measure>::features,
               centred_form<Measure>::exact};
    });
    return facts;
  }
};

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
  KULLBACK_HD void add(const centred_bin<V, Features>& bin) {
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

  /// For a product whose every term passes through at most this many roundings.
  static trust_rule after_roundings(double roundings) {
    constexpr double in_features = 16;
    return {static_cast<T>((roundings + in_features) * std::numeric_limits<T>::epsilon() / 2 /
                           allowed)};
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
    return mul_add(
        terms, V(product_share),
        mul_add(p.magnitude + q.magnitude, V(offset_error / allowed), V(negligible / 2)));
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
