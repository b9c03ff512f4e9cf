#pragma once

#include "kernels/interface/stages.hpp"

namespace kullback::cpu {

/// The tally of a large continuous sample from two passes and no sort, with its arrays in
/// `storage`. Gives nothing unless the sorted sample would have had the same fine histogram.
std::optional<tally> tally_unsorted(std::span<const double> observations, tabulation& storage,
                                    int threads);

/// Of log(value / origin), as means.
spread_sums log_sums_of(const double* values, std::int64_t size, double origin);

}  // namespace kullback::cpu
