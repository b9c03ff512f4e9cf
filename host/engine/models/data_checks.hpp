#pragma once

#include "host/engine/models/family_table.hpp"
#include "kernels/interface/models.hpp"
#include "kullback/data.hpp"

// Each check throws `invalid_input`, naming the cause and the place.

namespace kullback {

/// What holds whatever the family: sizes, finite values, rising edges, some weight.
void check_data(const data_set& data);

/// That the family can be held against this kind of data, and that what was seen lies within the
/// truncation and, if `within_support`, within the family's support.
/// `outcomes` is the tabulation of observations or counts.
void check_outcomes(const data_set& data, const tabulation& outcomes, const family_entry& family,
                    std::optional<range> truncate, bool within_support);

/// Whether there are outcomes, and all are whole and not negative.
bool holds_counts(const tabulation& outcomes);

}  // namespace kullback
