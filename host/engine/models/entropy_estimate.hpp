#pragma once

#include "kernels/interface/models.hpp"

namespace kullback {

/// The differential entropy of continuous observations, in nats, from the spacings of their sorted
/// values. There must be two distinct values or more. docs/sweeps.md gives the definition.
double estimate_entropy(const tabulation& sample, double total, bool whole_counts);

}  // namespace kullback
