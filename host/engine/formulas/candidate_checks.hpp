#pragma once

#include <optional>

#include "host/engine/formulas/defined_family.hpp"
#include "kernels/formula/numerics/limits.hpp"
#include "kernels/models/batch.hpp"
#include "kernels/models/cells.hpp"
#include "kullback/error.hpp"

// What can be wrong with one candidate of a defined family.

namespace kullback {

/// Whether it can be normalised over the cell `covered`.
diagnosis check_total(const family_definition& family, const family::values& theta, range covered);

/// Why it scored -inf against a data set in host memory.
diagnosis why_at_fault(const family_definition& family, const family::values& theta, range covered,
                       const cell_table& data, std::int64_t set);

/// Whether it is `normalised` and has the `cdf`, if the user said so. The CDF is tried about the
/// outcomes that are `expected`.
diagnosis check_claims(const family_definition& family, const family::values& theta,
                       formula::bulk expected);

/// One of those findings in words. A sweep gives the candidate's index.
fault fault_of_candidate(const diagnosis& why, const family_definition& family,
                         const family::values& theta, std::int64_t index = -1);

}  // namespace kullback
