#pragma once

#include "host/engine/models/cell_store.hpp"

namespace kullback {

/// Why a candidate scores +inf, such as "outcome 19 is impossible under binomial(n = 12, p = 0.5)".
std::string why_infinite(const cell_store& store, const cell_set& set, const family_entry& family,
                         const family::values& theta);

}  // namespace kullback
