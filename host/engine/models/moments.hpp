#pragma once

#include <functional>

#include "kernels/models/cells.hpp"

namespace kullback {

/// The origin at x, or at 1 if x has no logarithm.
family::origin origin_at(double x);

/// The moments of points in rising order. Those of the logarithms are left at 0 unless all the
/// points have one.
family::moments moments_of(std::span<const point> points, family::origin from);

/// Gives as many points as `room` holds, from `first` on: in `room`, or where they lie.
using point_maker =
    std::function<std::span<const point>(std::int64_t first, std::span<point> room)>;

/// The same for points that are made a few at a time, and so are read while still in the cache.
family::moments moments_of(std::int64_t size, const point_maker& make, family::origin from,
                           int threads);

}  // namespace kullback
