#pragma once

#include <span>
#include <string>
#include <vector>

namespace kullback::plot {

/// One contender's seconds at rising sizes.
struct timing_series {
  std::string name;
  std::vector<double> sizes, seconds;
};

struct timing_panel {
  std::string title, size_label;
  std::vector<timing_series> series;
};

/// Time against size on logarithmic axes, a panel for each job, as an SVG document.
std::string timing_chart(std::span<const timing_panel> panels, std::string_view remarks);

}  // namespace kullback::plot
