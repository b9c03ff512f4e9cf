#pragma once

#include "kernels/families/family.hpp"

// The ways in which a family can score plain data without visiting every cell for each candidate.

namespace kullback::family {

/// KL(data || candidate) = KL(data || anchor) + excess, where the anchor is the best candidate with
/// the same first parameter. Neither term is negative, so nothing cancels.
template <class Family>
concept anchored = requires(moments data, values theta) {
  Family::anchor(data, theta);
};

/// The cross-entropy follows from the moments and one sum that depends on the first parameter.
template <class Family>
concept has_shared_term = requires(moments data) {
  Family::shared_term(data, outcome{}, 1.);
};

/// The cross-entropy follows from the moments alone.
template <class Family>
concept from_moments = requires(moments data, values theta) {
  Family::cross_entropy(data, theta);
};

/// The excess, or the cross-entropy, is also a sum of `linear_terms`, which a grid can tabulate
/// along its axes. That form is no use near the minimum or at large counts, where it cancels.
template <class Family>
concept has_linear_terms = requires(moments data) {
  Family::first_terms(data, 1.);
};

/// The same for its alternative parameter, where `coupled` takes the place of the factors' product.
template <class Family>
concept has_alternative_terms = requires {
  typename Family::alternative_terms;
};

}  // namespace kullback::family
