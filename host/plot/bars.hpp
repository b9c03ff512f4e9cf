#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kullback/data.hpp"

namespace kullback::plot {

/// The height is a share of the data for each unit of x, so it compares with a PMF or a density.
struct bar {
  double lower, upper, height;
};

struct data_bars {
  std::vector<bar> bars;               ///< In rising order.
  std::optional<double> open_outcome;  ///< The last bar, if it stands for all above too.
  std::string remarks;
};

/// At most a few hundred bars. If `discrete`, the bar of an outcome is centred on it.
data_bars make_bars(const data_set& data, bool discrete);

}  // namespace kullback::plot
