#pragma once

#include "kernels/math/log_space.hpp"

namespace kullback::measure {

/// What a measure needs of the data before it can be held against a model. A measure with a
/// `cells` member serves sweeps and fits, as `cell_finish` of the sum of its `cell_term`s. A
/// term is convex in the model's mass q, and states its `cell_slope` if it can rise with q. Except
/// under `likelihood`, it is given a finite log q.
enum class cell_rule {
  likelihood,  ///< Linear in log q, so points of a density serve as well as cells.
  occupied,    ///< The masses of the cells that hold data.
  partition,   ///< Cells that cover the model's whole support, each with some weight.
};

template <class Measure>
concept fits_models = requires {
  Measure::cells;
};

template <class Measure>
concept has_cell_slope = requires(math::probability<double> mass) {
  Measure::cell_slope(mass, mass);
};

}  // namespace kullback::measure
