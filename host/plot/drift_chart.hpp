#pragma once

#include "host/plot/charts.hpp"
#include "kullback/drift.hpp"

namespace kullback::plot {

/// The two histograms of each column that drifted, in its worst group; and above them, with groups,
/// a heat map of the columns over the groups.
std::string drift_chart(const drift_result& result, const quantity& quantity,
                        std::string_view current_name = "current",
                        std::string_view reference_name = "reference");

}  // namespace kullback::plot
