#pragma once

#include "kernels/measures/pair_forms.hpp"

namespace kullback::measure {

/// A JS term is (sqrt p - sqrt q)^2 times a factor between log(2) / 2 and 1 / 2 that depends only
/// on r = min(p, q) / max(p, q). Roots and logs of r come from those of each mass, so a term takes
/// no log and no division. tools/fit_js_factor.py prints the coefficients.
struct js_by_roots {
  static constexpr int features = 3;
  // Float keeps the fourth root and its inverse; double, the log and the square root's inverse.
  enum { root, inverse, fourth_root, logarithm = fourth_root };

  template <class V>
  KULLBACK_HD void expand(V mass, V (&expanded)[features]) const {
    using namespace math;
    expanded[root] = flushed_root(mass);
    if constexpr (is_single<V>) {
      expanded[fourth_root] = max(sqrt(expanded[root]), V(0x1p-30));
      expanded[inverse] = quotient(V(1), expanded[fourth_root]);
    } else {
      expanded[logarithm] = log_ratio(floored(mass), V(1));
      expanded[inverse] = V(1) / max(expanded[root], V(0x1p-100));
    }
  }

  KULLBACK_EITHER_SIDE
  template <int N, class V, class Rows>
  KULLBACK_HD void add(V (&sums)[N], const Rows& p, const V (&q)[features]) const {
    using namespace math;
    // As many rows at a time as registers hold.
    constexpr int count = is_single<V> || N < 4 ? N : 4;
    KULLBACK_UNROLLED
    for (int first = 0; first < N; first += count) {
      V factor[count];
      find_factors(factor, p, first, q);
      KULLBACK_UNROLLED
      for (int row = 0; row < count; ++row) {
        const V gap = p(first + row, root) - q[root];
        sums[first + row] = mul_add(gap * gap, factor[row], sums[first + row]);
      }
    }
  }

 private:
  /// In float, a polynomial in r^(1/4) - 1/2, within 3.2e-5. In double, a polynomial in sqrt(r)
  /// less r log(r) times another, within 2.7e-11.
  KULLBACK_EITHER_SIDE
  template <int N, class V, class Rows>
  KULLBACK_HD static void find_factors(V (&factor)[N], const Rows& p, int first,
                                       const V (&q)[features]) {
    using namespace math;
    V x[N];
    if constexpr (is_single<V>) {
      KULLBACK_UNROLLED
      for (int row = 0; row < N; ++row) {
        x[row] = min(mul_add(p(first + row, fourth_root), q[inverse], V(-0.5)),
                     mul_add(p(first + row, inverse), q[fourth_root], V(-0.5)));
      }
      polynomials(factor, x, 0.44336327600820435, 0.23108678706313499, -0.1710483764971891,
                  -0.3117717664573749, 0.4031629389893417, 0.004093972691210755,
                  -0.16092642049115177);
    } else {
      KULLBACK_UNROLLED
      for (int row = 0; row < N; ++row) {
        x[row] = min(p(first + row, root) * q[inverse], p(first + row, inverse) * q[root]);
      }
      V singular[N];
      polynomials(factor, x, 0.8864082205462207, 1.0851396852704052, 0.9668650980594009,
                  -0.4189531623744545, -2.5774172430804128, -0.5470080857012846,
                  0.07138006625936962, -0.006135394671180611);
      polynomials(singular, x, -0.5000097496566871, -1.0008772194002933, -1.5003009362116708,
                  -1.739040724851196, -0.9016017578486188);
      KULLBACK_UNROLLED
      for (int row = 0; row < N; ++row) {
        const V high =
            mul_add(abs(p(first + row, logarithm) - q[logarithm]), singular[row], factor[row]);
        factor[row] =
            mul_add(mul_add(high, x[row], V(0.6931472254281262)), x[row], V(0.34657359027012835));
      }
    }
  }

  /// `math::polynomial` at N points in step, so that no step waits for the one before it.
  template <int N, class V, class... Rest>
  KULLBACK_HD static void polynomials(V (&values)[N], const V (&x)[N], double c0, Rest... rest) {
    using math::mul_add;
    if constexpr (sizeof...(rest) > 0) polynomials(values, x, rest...);
    KULLBACK_UNROLLED
    for (int row = 0; row < N; ++row) {
      values[row] = sizeof...(rest) > 0 ? mul_add(values[row], x[row], V(c0)) : V(c0);
    }
  }
};

}  // namespace kullback::measure
