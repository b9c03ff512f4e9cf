#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kullback/data.hpp"
#include "kullback/family.hpp"

namespace kullback::plot {

/// The height is a share of the data for each unit of x, so it compares with a PMF or a density.
struct bar {
  double lower, upper, height;
};

struct data_bars {
  std::vector<bar> bars;               ///< In rising order.
  std::optional<double> open_outcome;  ///< The last bar, if it stands for all above too.
  bool logarithmic = false;            ///< Whether they are for such an axis.
  std::string_view name = "data";
  std::string remarks;
};

/// At most a few hundred bars. That of a discrete outcome is centred on it. Unless told, they are
/// for a logarithmic axis if the data spans decades.
data_bars make_bars(const data_set& data, const family_info& family,
                    std::optional<bool> logarithmic);

}  // namespace kullback::plot
