#pragma once

#include "kernels/models/cells.hpp"

namespace kullback {

/// The origin at x, or at 1 if x has no logarithm.
family::origin origin_at(double x);

/// The moments of points in rising order. Those of the logarithms are left at 0 unless all the
/// points are positive.
family::moments moments_of(std::span<const point> points, family::origin from);

}  // namespace kullback
