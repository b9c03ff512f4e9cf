#pragma once

#include "kernels/measures/stored_mass.hpp"

// The faster forms that a measure may give for `pairwise` and `nearest`.
//
// Many measures are a matrix product once rows are taken relative to a centre c:
//
//     D(p || q) = offset(p) + offset(q) - features(p) . features(q)
//
// For KL these are KL(p || c), KL(c || q), p - c and log(q / c). All four shrink as the rows near
// the centre, and the rounding errors shrink with them. Such a measure has `centred_features` and
//
//     template <side Side, class V> centred_bin<V, N> centred(V stored, centre_bin<V> c) const;
//
// Where the measure is infinite this may give anything finite. If `centred_exactly`, it serves
// `pairwise` and `nearest`; otherwise it is a lower bound, and serves `nearest`.

namespace kullback::measure {

enum class side { p, q };

template <class V>
struct alignas(16) alignas(V) centre_bin {
  V mass;
  V root;
  /// Logs are multiplied by this and differences divided by it, which evens out their sizes.
  V weight;
  V inverse_weight;
};

/// One bin of a row, seen from the centre.
template <class V, int Features>
struct centred_bin {
  V offset;
  V features[Features];
  /// The unweighted difference and log among the features, or 0 where there is none.
  V gap = V(0);
  V log = V(0);
};

/// The offset of a bin whose features would be too large to multiply. No entry of its row is then
/// trusted or ruled out.
inline constexpr double unbounded_offset = -0x1p100;

/// log(x / c), or 0 for an empty bin, which is only of use against another empty bin.
template <class V>
KULLBACK_HD V log_over_centre(V stored, V centre) {
  using namespace math;
  // In the order of kl's term(c, x), with which it shares its work.
  const V inverse = log_ratio(floored(centre), floored(stored));
  return select(stored == V(0), V(0), -times_log_excess(V(1), stored) - inverse);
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

/// A centred lower bound. With z(p) = p^(1/2 + i frequency), the measure's term must be at least
/// (root_of_share |z(p) - z(q)|)^2 / 2. The ratio of the two must depend on p / q alone, and a test
/// scans it. The features are z(mass) - z(c), turned so that z(c) is real.
template <class V>
KULLBACK_HD centred_bin<V, 2> spiral_bound(V mass, const centre_bin<V>& c, double frequency,
                                           double root_of_share) {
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

/// How the tiled kernels sum terms. `expand` turns a stored mass into `features` numbers, once per
/// bin of a row. `add` adds one bin's terms to the sums of N rows of p against one row of q;
/// p(row, feature) reads the rows. A measure may return another such form from `direct_form()`,
/// which need only hold the bound of `pairwise`.
template <class Measure>
struct term_by_term {
  static constexpr int features = 1;
  Measure measure;

  template <class V>
  KULLBACK_HD void expand(V stored, V (&expanded)[features]) const {
    expanded[0] = stored;
  }
  KULLBACK_EITHER_SIDE
  template <int N, class V, class Rows>
  KULLBACK_HD void add(V (&sums)[N], const Rows& p, const V (&q)[features]) const {
    KULLBACK_UNROLLED
    for (int row = 0; row < N; ++row) sums[row] += stored_term(measure, p(row, 0), q[0]);
  }
};

template <class Measure>
concept has_direct_form = requires(Measure measure) {
  measure.direct_form();
};

template <class Measure>
KULLBACK_HD auto direct_form_of(Measure measure) {
  if constexpr (has_direct_form<Measure>) {
    return measure.direct_form();
  } else {
    return term_by_term<Measure>{measure};
  }
}

/// The root of a mass, or 0 where the square of a difference of such roots could be subnormal.
template <class V>
KULLBACK_HD V flushed_root(V mass) {
  using namespace math;
  return select(mass < V(is_single<V> ? 0x1p-70 : 0x1p-200), V(0), sqrt(mass));
}

}  // namespace kullback::measure
