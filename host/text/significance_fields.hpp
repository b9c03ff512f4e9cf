#pragma once

#include <array>
#include <string_view>

namespace kullback::text {

/// What every front end calls the results of a test, in the order of `significance_results`.
inline constexpr std::array<std::string_view, 5> significance_fields{"divergence", "noise_floor",
                                                                     "lower", "p_value", "q_value"};

}  // namespace kullback::text
