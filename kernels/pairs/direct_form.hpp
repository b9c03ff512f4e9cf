#pragma once

#include "kernels/pairs/stored_mass.hpp"

namespace kullback::pairs {

/// How the tiled kernels sum a measure's terms. `expand` turns a mass into `features` numbers, once
/// per bin of a row. `add` adds one bin's terms to the sums of N rows of p against one row of q;
/// p(row, feature) reads the rows. A form holds the `pairwise` bound, not always the tighter one.
///
/// This default serves any measure.
template <class Measure>
struct direct_form {
  static constexpr int features = 1;

  template <class V>
  KULLBACK_HD static void expand(V stored, V (&expanded)[features]) {
    expanded[0] = stored;
  }
  KULLBACK_EITHER_SIDE
  template <int N, class V, class Rows>
  KULLBACK_HD static void add(V (&sums)[N], const Rows& p, const V (&q)[features]) {
    KULLBACK_UNROLLED
    for (int row = 0; row < N; ++row) sums[row] += stored_term<Measure>(p(row, 0), q[0]);
  }
};

/// The root of a mass, or 0 where the square of a difference of such roots could be subnormal.
template <class V>
KULLBACK_HD V flushed_root(V mass) {
  using namespace math;
  return select(mass < V(is_single<V> ? 0x1p-70 : 0x1p-200), V(0), sqrt(mass));
}

template <>
struct direct_form<measure::hellinger> {
  static constexpr int features = 1;

  template <class V>
  KULLBACK_HD static void expand(V mass, V (&expanded)[features]) {
    expanded[0] = flushed_root(mass * V(0.5));
  }
  KULLBACK_EITHER_SIDE
  template <int N, class V, class Rows>
  KULLBACK_HD static void add(V (&sums)[N], const Rows& p, const V (&q)[features]) {
    using math::mul_add;
    KULLBACK_UNROLLED
    for (int row = 0; row < N; ++row) {
      const V gap = p(row, 0) - q[0];
      sums[row] = mul_add(gap, gap, sums[row]);
    }
  }
};

/// A JS term is (sqrt p - sqrt q)^2 times a factor between log(2) / 2 and 1 / 2 that depends only
/// on min(p, q) / max(p, q). The factor is smooth in the 4th root of that ratio (the 8th in
/// double), which is a product of numbers known per row. So a term takes no log and no division.
template <>
struct direct_form<measure::js> {
  static constexpr int features = 3;
  enum { root, power, inverse_power };

  template <class V>
  KULLBACK_HD static void expand(V mass, V (&expanded)[features]) {
    using namespace math;
    expanded[root] = flushed_root(mass);
    const V fourth_root = sqrt(expanded[root]);
    expanded[power] =
        is_single<V> ? max(fourth_root, V(0x1p-30)) : max(sqrt(fourth_root), V(0x1p-60));
    expanded[inverse_power] = quotient(V(1), expanded[power]);
  }

  KULLBACK_EITHER_SIDE
  template <int N, class V, class Rows>
  KULLBACK_HD static void add(V (&sums)[N], const Rows& p, const V (&q)[features]) {
    using namespace math;
    V x[N], factor[N];
    KULLBACK_UNROLLED
    for (int row = 0; row < N; ++row) {
      x[row] = min(mul_add(p(row, power), q[inverse_power], V(-0.5)),
                   mul_add(p(row, inverse_power), q[power], V(-0.5)));
    }
    // From tools/fit_js_factor.py. The relative errors are 3.2e-5 and 1.8e-11.
    if constexpr (is_single<V>) {
      polynomials(factor, x, 0.44336328408575115, 0.23108668994905268, -0.17104906594149452,
                  -0.3117701856129511, 0.4031709731315464, 0.004088837214023469,
                  -0.16094903498571111);
    } else {
      polynomials(factor, x, 0.3813148830567874, 0.23408062529461368, 0.4361816252915931,
                  -0.26073228841971907, -1.4939656272570676, -0.6307915835268837,
                  1.5416108636719081, 1.4578535083745858, 1.3556826508053432, 2.2855200440710535,
                  -1.7160737816829799, -8.407273522930021, -8.343148204936886, -6.137179504297539,
                  -11.885558620145114, 20.040948188094937, 173.1186274923117, 173.64234075031897,
                  -452.7560744696663, -762.4177439056417, 516.64931530618, 1226.5672671505104,
                  -221.98112441563637, -750.8115310224396);
    }
    KULLBACK_UNROLLED
    for (int row = 0; row < N; ++row) {
      const V gap = p(row, root) - q[root];
      sums[row] = mul_add(gap * gap, factor[row], sums[row]);
    }
  }

 private:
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

}  // namespace kullback::pairs
