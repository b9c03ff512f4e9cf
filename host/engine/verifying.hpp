#pragma once

#include <cstdint>
#include <vector>

#include "kullback/verification.hpp"

namespace kullback {

/// Rising indices below `total`: all of them, or a seeded sample of at most `most`.
std::vector<std::int64_t> sample_indices(std::int64_t total, std::int64_t most);

/// Adds one comparison to a report. Equal infinities agree, and a NaN never does.
void record(verification& report, std::int64_t index, double found, long double exact,
            double bound);

}  // namespace kullback
