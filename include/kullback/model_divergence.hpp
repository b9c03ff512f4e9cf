#pragma once

#include "kullback/divergence.hpp"
#include "kullback/family.hpp"

namespace kullback {

/// D(p || q) between two discrete models or two continuous ones, to a relative 1e-9; it may be
/// infinite. Throws `invalid_input` where that accuracy is out of reach. The host computes it, and
/// of the options only the measure and the base apply.
KULLBACK_API double divergence(context& context, const model& p, const model& q,
                               const divergence_options& options = {});

/// The entropy of a discrete model, or the differential entropy of a continuous one.
KULLBACK_API double entropy(context& context, const model& p, const entropy_options& options = {});

}  // namespace kullback
