#pragma once

#include "kernels/formula/compiler/lowering.hpp"

namespace kullback::formula {

/// The values of a `closed_edge`.
struct edge_values {
  value tails, passed, size;
};

/// For a sum of built-in densities, Gaussians, exponentials, powers and constants with positive
/// weights. The scope's x is the edge.
std::optional<edge_values> closed_form_of(lowering& lower, scope& names,
                                          const family::outcomes& support);

/// The terms of the outermost sum, each with its weight.
std::vector<form> terms_of(lowering& lower, scope& names);

}  // namespace kullback::formula
