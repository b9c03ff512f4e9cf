#pragma once

#include <span>
#include <vector>

#include "host/plot/empirical.hpp"

namespace kullback::plot {

/// Values with their weights, in any order.
struct sample {
  std::span<const double> values;
  std::span<const double> weights;  ///< Without them, each value counts once.

  /// Calls `use(value, weight)` for every `step`th value, if it has weight.
  template <class Use>
  void each(const Use& use, std::size_t step = 1) const {
    for (std::size_t index = 0; index < values.size(); index += step) {
      const double weight = weights.empty() ? 1 : weights[index];
      if (weight != 0) use(values[index], weight);
    }
  }

  /// Of the values above `floor`, judged from some of many observations; none if there are none.
  std::vector<double> quantiles(std::initializer_list<double> shares, double floor) const;
  /// Whether most values would be squeezed at the foot of a linear axis. An outlier is not enough.
  bool spans_decades(bool discrete) const;
};

/// Steps as values: a wide one becomes several, and one without an end is left out.
struct spread_steps {
  spread_steps(const empirical& data, bool discrete);
  sample view() const { return {values, weights}; }

  std::vector<double> values, weights;
  double open_share = 0;  ///< Of the data, in the steps that were left out.
};

}  // namespace kullback::plot
