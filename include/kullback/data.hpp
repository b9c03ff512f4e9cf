#pragma once

#include <span>
#include <variant>

namespace kullback {

/// Raw observations, in any order.
struct observations {
  std::span<const double> values;
};

/// Outcomes with how often each was seen. Counts may be fractional weights.
struct counts {
  std::span<const double> values;
  std::span<const double> counts;
  bool open_last = false;  ///< The largest value stands for itself and all above, as in "10+".
};

/// Bin i is [edges[i], edges[i + 1]); the last includes its upper edge. Edges may be infinite.
struct bins {
  std::span<const double> edges;
  std::span<const double> counts;
};

/// A curve on a rising grid of x. It need not integrate to 1, and has no sample size.
struct density {
  std::span<const double> x;
  std::span<const double> density;
};

/// Borrowed data in host memory, for a sweep or a fit.
using data_set = std::variant<observations, counts, bins, density>;

}  // namespace kullback
