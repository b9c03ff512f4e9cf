#pragma once

#include <functional>

#include "host/engine/model_pairs/log_density.hpp"
#include "host/engine/model_pairs/log_terms.hpp"
#include "kernels/formula/numerics/limits.hpp"

namespace kullback {

/// A function of two densities that is never negative.
struct pair_term {
  std::function<long double(const log_terms::levels&)> log;
  /// The power of log(p / q) that it goes as where they are close, which magnifies their rounding.
  int order = 2;
};

/// Moves a density to extended precision, in which a formula is normalised again.
void refine(log_density& density);

/// The term's sum or integral over all outcomes, to a relative 1e-9. It refines the densities if
/// their rounding would show.
formula::integral integrate(log_density& p, log_density& q, const pair_term& term);

}  // namespace kullback
