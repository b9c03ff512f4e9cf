#pragma once

#include <string_view>
#include <vector>

#include "kullback/data.hpp"
#include "kullback/family.hpp"

namespace kullback::plot {

/// A share of the data that lies at one value, or somewhere between two. Those may be infinite.
struct step {
  double lower, upper, share;

  bool is_exact() const { return lower == upper; }
};

/// The data's own distribution, with no model.
struct empirical {
  std::vector<step> steps;  ///< In rising order. The shares are positive, and add up to 1.
  std::string_view name = "data";
};

/// Of censored data it is the one of greatest likelihood: Kaplan and Meier's, or Turnbull's. The
/// family says whether the outcomes are whole, and where they end.
empirical empirical_of(const data_set& data, const family_info& family);

/// A curve as bins, whose edges are its ends and midpoints.
struct binned_curve {
  explicit binned_curve(const density& curve);
  std::vector<double> edges, masses;
};

}  // namespace kullback::plot
