#pragma once

#include <cstdint>

#include "kernels/math/scalar.hpp"

namespace kullback {

/// The quantiles from `start` up to the next piece's, as a polynomial in the way along it.
struct inverse_piece {
  static constexpr int degree = 7;

  double start = 0, inverse_width = 0;
  double coefficients[degree + 1] = {};  ///< The first is the least outcome.
  double greatest = 0;

  /// How far the outcome lies above the least.
  KULLBACK_HD double rise(double way) const {
    double sum = coefficients[degree];
    KULLBACK_UNROLLED
    for (int k = degree - 1; k > 0; --k) sum = sum * way + coefficients[k];
    return sum * way;
  }
};

/// A model's quantiles as a table, which turns a uniform number into a draw. It knows no family and
/// uses only sums and products, so every back end gets the same bits from it.
struct inverse_cdf {
  const inverse_piece* pieces = nullptr;  ///< They end with one that starts beyond 1.
  /// The piece at the start of each of `slots` equal stretches.
  const std::int32_t* guide = nullptr;
  double slots = 0;
  bool discrete = false;

  /// 0 <= `share` < 1.
  KULLBACK_HD double operator()(double share) const {
    const inverse_piece* piece = pieces + guide[static_cast<std::int32_t>(share * slots)];
    while (piece[1].start <= share) ++piece;
    if (piece->inverse_width == 0) return piece->greatest;
    const double rise = math::max(piece->rise((share - piece->start) * piece->inverse_width), 0.);
    return math::min(piece->coefficients[0] + (discrete ? math::floor(rise) : rise),
                     piece->greatest);
  }
};

}  // namespace kullback
