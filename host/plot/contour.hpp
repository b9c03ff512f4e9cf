#pragma once

#include <span>
#include <string>

namespace kullback::plot {

/// SVG path data for where the values cross a level, by marching squares. They are row-major, at
/// these pixels, and may be infinite.
std::string contour(std::span<const double> values, std::span<const double> columns,
                    std::span<const double> rows, double level);

}  // namespace kullback::plot
