#pragma once

#include "kernels/math/saddle_point.hpp"

// A beta-binomial variable reaches k when U, which is Beta(k, n - k + 1), is less than V, which is
// Beta(alpha, beta). That chance is a hypergeometric tail, and has a continued fraction.

namespace kullback::math {

/// U is Beta(a, b), with b whole, and V is Beta(c, d).
template <class V>
struct beta_pair {
  V a, b, c, d;

  KULLBACK_HD V size() const { return a + b + c + d; }
  /// Whether the terms of P(U < V) fall from the first on, so that its fraction converges quickly.
  KULLBACK_HD auto is_lesser_tail() const { return (a + 1) / (b + 1) > (c + 1) / (d + 1); }

  /// The log of h = B(a + c, b + d) / (B(a, b) B(c, d)). Adding 1 to a takes h / a from P(U < V),
  /// and adding 1 to d takes h / d.
  KULLBACK_HD V log_overlap() const {
    const V x = (a + c) / size(), y = (b + d) / size(), gap = a * (d / size()) - b * (c / size());
    return log_beta_term<V>({a, b, x, y, gap}) + log_beta_term<V>({c, d, x, y, -gap}) -
           log_beta_term<V>({a + c, b + d, x, y, V(0)});
  }

  /// P(U < V) / h, by Steed's method. The fraction follows from the three-term recurrence of the
  /// tail's factorial moments, and ends after b steps at the latest.
  template <class Mask>
  KULLBACK_HD_OUTLINED V tail_over_overlap(Mask wanted) const {
    const V unit = 1 / size();
    const V first = (a + 1) * ((d + 1) * unit) - (b - 2) * ((c - 2) * unit);
    V sum = first, change = 0, inverse = 0;
    for (double j = 1; any(wanted = wanted && j < b - 1); ++j) {
      const V above = j * (b - (j + 1)) * ((c - (j + 1)) * unit) * (1 - (j + 1) * unit);
      const V beside = first + j * (1 + (b + c - (2 * j + 5)) * unit);
      const V next = 1 / mul_add(above, inverse, beside);
      change = above * next * (j == 1 ? V(1) : -inverse * change);
      inverse = next;
      sum += select(wanted, change, V(0));
      wanted = wanted && abs(change) > 1e-16 * sum;
    }
    return (1 + (b - 1) * ((c - 1) * unit) / sum) * ((size() - 1) / d / a);
  }

  /// The same where that fraction would be slow, after some 2 sqrt(b) steps to where it is not.
  template <class Mask>
  KULLBACK_HD_OUTLINED V stepped_tail_over_overlap(Mask wanted) const {
    beta_pair at = *this;
    V sum = 0, overlap = 1;
    for (Mask going = wanted; any(going = going && !at.is_lesser_tail());) {
      const Mask in_a = at.a < at.d;
      const V least = min(at.a, at.d), taken = overlap / least;
      sum += select(going, taken, V(0));
      overlap = select(going, taken * (least + b) * ((least + c) / at.size()), overlap);
      at.a += select(going && in_a, V(1), V(0));
      at.d += select(going && !in_a, V(1), V(0));
    }
    return mul_add(overlap, at.tail_over_overlap(wanted), sum);
  }
};

/// Of a beta-binomial variable, at a whole k.
template <class V>
KULLBACK_HD_OUTLINED log_tails<V> beta_binomial_tails(V k, V n, V alpha, V beta) {
  const auto inside = k > 0 && k <= n && alpha + beta < infinity;
  const beta_pair<V> upper{select(inside, k, V(1)), select(inside, n - k + 1, V(1)), alpha, beta};
  const auto is_upper = upper.is_lesser_tail();
  const beta_pair<V> near{select(is_upper, upper.a, upper.b), select(is_upper, upper.b, upper.a),
                          select(is_upper, alpha, beta), select(is_upper, beta, alpha)};
  const V log_overlap = upper.log_overlap();
  const V found = log_overlap + quick_log(near.tail_over_overlap(inside));
  V other = log_complement(found);
  // A tiny alpha or beta leaves nearly all the mass at one end.
  if (const auto cancels = inside && found > -0.01 && near.d < 1; any(cancels)) {
    const beta_pair<V> far{near.b, near.a, near.d, near.c};
    other = select(cancels, log_overlap + quick_log(far.stepped_tail_over_overlap(cancels)), other);
  }
  const log_tails<V> tails = swapped_where<V>(is_upper, {found, other});
  return {select(k > n, V(0), select(k > 0, tails.below, V(-infinity))),
          select(k > n, V(-infinity), select(k > 0, tails.above, V(0)))};
}

}  // namespace kullback::math
