#pragma once

#include <cstdint>
#include <vector>

#include "kullback/view.hpp"

namespace kullback::plot {

/// The leaves of the average-linkage tree of a square matrix of divergences, in order. A pair
/// counts as the mean of its two entries, and an infinite one as twice the largest that is finite.
std::vector<std::int64_t> cluster_order(matrix_view<const float> divergences);

}  // namespace kullback::plot
