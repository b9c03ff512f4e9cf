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

template <class Measure>
inline constexpr bool is_likelihood = Measure::cells == cell_rule::likelihood;

/// Whether a term's slope is so steep at q = 0 that a mass needs a relative accuracy.
template <class Measure>
inline constexpr bool needs_small_masses = is_likelihood<Measure> || Measure::rooted;

/// Turns a `cell_finish` into the result. That of a `rooted` measure is the square, on which a
/// search finds a smooth minimum even at 0.
struct cell_units {
  double per_nat = 1;
  bool rooted = false;

  template <class V>
  KULLBACK_HD V operator()(V finished) const {
    using namespace math;
    return rooted ? select(finished > V(0), sqrt(finished), finished) : per_nat * finished;
  }
  KULLBACK_HD double undone(double result) const {
    return rooted ? result * result : result / per_nat;
  }
};

}  // namespace kullback::measure
