#pragma once

#include "kernels/math/saddle_point.hpp"

namespace kullback::math {

/// The standard normal quantile within 4.5e-4, by Abramowitz and Stegun's 26.2.23.
template <class V>
KULLBACK_HD V rough_normal_quantile(V share) {
  const V s = sqrt(-2 * log_of_normal(min(share, 1 - share)));
  const V z = s - polynomial(s, 2.515517, 0.802853, 0.010328) /
                      polynomial(s, 1, 1.432788, 0.189269, 0.001308);
  return select(share < 0.5, -z, z);
}

/// How many of the draws from an urn are marked: a hypergeometric count, or with replacement a
/// binomial one. It is folded so that the fewer kind is counted among the fewer of the drawn and
/// the undrawn. That count starts at 0, leans to the right, and has a mean of at most 4 variances.
template <class V>
class urn {
 public:
  KULLBACK_HD urn(V marked, double total, V draws, bool replaces)
      : given_marked_(marked), total_(total), removed_(replaces ? 0 : 1) {
    draws_ = replaces ? draws : min(draws, total - draws);
    marked_ = max(min(marked, total - marked), V(0));
    folds_draws_ = draws_ < draws;
    const V share = marked_ * (1 / total);
    mean = draws_ * share;
    variance = mean * (1 - share);
    skew = 1 - 2 * share;
    if (replaces) return;
    variance *= (total - draws_) * (1 / max(total - 1, 1.));
    skew *= (total - 2 * draws_) * (1 / max(total - 2, 1.));
  }

  /// Of the folded count. `skew` is its third cumulant over its variance.
  V mean, variance, skew;

  KULLBACK_HD V unfolded(V count) const {
    count = select(marked_ < given_marked_, draws_ - count, count);
    return select(folds_draws_, given_marked_ - count, count);
  }

  /// The chance of count + 1 over that of count, which is 0 from the greatest count on.
  KULLBACK_HD V ratio(V count) const {
    const V left = max(draws_ - count, V(0));
    const V unmarked = max(total_ - marked_ - removed_ * (left - 1), V(removed_));
    return left * max(marked_ - removed_ * count, V(0)) * quick_inverse((count + 1) * unmarked);
  }

  /// The unfolded count at this quantile.
  KULLBACK_HD V draw(V share) const {
    // From here on, Cornish and Fisher's expansion is within 1e-3 of the distribution function.
    const auto wide = variance >= 50;
    V count = 0;
    if (!all(wide)) {
      V mass = select(wide, V(1), chance_of_none()), rest = share;
      for (V at = 0;; at += 1) {
        rest -= mass;
        mass *= ratio(at);
        const auto beyond = rest > 0 && mass > 0;
        if (!any(beyond)) break;
        count += select(beyond, V(1), V(0));
      }
    }
    if (any(wide)) {
      const V z = rough_normal_quantile(share);
      const V spread = sqrt(max(variance - 1. / 12, V(0)));  // Rounding adds the twelfth back.
      count = select(wide, floor(mean + spread * z + skew * (z * z - 1) * (1. / 6) + 0.5), count);
    }
    return unfolded(count);
  }

 private:
  KULLBACK_HD V chance_of_none() const {
    if (removed_ == 0) return exp(draws_ * log1p(marked_ * (-1 / total_)));
    // The product of (total - more - i) / (total - i) for i < fewer.
    const V fewer = min(marked_, draws_), rest = total_ - max(marked_, draws_);
    if (any(fewer > 40)) {
      return exp(log_gamma_change(rest - fewer + 1, fewer) -
                 log_gamma_change(total_ - fewer + 1, fewer));
    }
    const double unit = 1 / total_;
    V above = 1, below = 1;
    for (double i = 0; any(fewer > i); ++i) {
      above *= select(fewer > i, (rest - i) * unit, V(1));
      below *= select(fewer > i, V((total_ - i) * unit), V(1));
    }
    return above / below;
  }

  V given_marked_, marked_, draws_;
  double total_, removed_;
  decltype(V() < V()) folds_draws_;
};

}  // namespace kullback::math
