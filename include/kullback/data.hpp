#pragma once

#include <cstdint>
#include <span>
#include <variant>

#include "kullback/terms.hpp"
#include "kullback/view.hpp"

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

/// Observation i lies from lower[i] to upper[i], both included. Equal limits are an exact value,
/// and a limit at or beyond the end of the support is open.
struct censored {
  std::span<const double> lower, upper;
  std::span<const double> counts = {};  ///< How often each was seen; if empty, once.
};

/// Counts of events, each of whose means is the model's times its exposure.
struct exposed {
  std::span<const double> values, exposure;
  std::span<const double> counts = {};  ///< How often each pair was seen; if empty, once.
};

/// Borrowed data in host memory, for a sweep or a fit.
using data_set = std::variant<observations, counts, bins, density, censored, exposed>;

/// Data sets of one kind as arrays, in host memory or on one GPU. A row's elements are adjacent.
struct data_arrays {
  data_kind kind = data_kind::observations;
  /// Observations, outcomes, edges, x or lower limits: a row for each data set, or one that all of
  /// them share.
  matrix_view<const double> values = {};
  /// A row of counts or densities for each data set. Observations have none. Censored or exposed
  /// ones may have none, or one row for all.
  matrix_view<const double> weights = {};
  /// For samples of different sizes, in one row: where each starts, and where the last ends. These
  /// are in host memory.
  std::span<const std::int64_t> starts = {};
  /// What those two kinds pair with each value: a row for each data set, or one for all.
  matrix_view<const double> upper = {}, exposure = {};
};

using data_batch = std::variant<std::span<const data_set>, data_arrays>;

}  // namespace kullback
