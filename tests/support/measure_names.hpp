#pragma once

#include <string>
#include <vector>

#include "kullback/measure.hpp"

namespace kullback::testing {

/// Every measure. Those with a parameter come once for each form that they are computed in.
inline std::vector<std::string> measure_names() {
  std::vector<std::string> names;
  for (const measure_info& info : measures()) names.emplace_back(info.name);
  names.insert(names.end(), {"js:0.1", "renyi:0.3", "renyi:0.9", "renyi:2.5"});
  return names;
}

}  // namespace kullback::testing
