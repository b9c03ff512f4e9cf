#pragma once

#include <string>

#include "kernels/formula/plan.hpp"

namespace kullback::cuda {

/// What a formula's kernels are compiled for.
struct kernel_choice {
  int measure;
  formula::normalising way;
  bool has_points, has_intervals, has_fine_cells, is_sweep;
  formula::dependence slow = 0;  ///< The parameters that a block's candidates share.
};

/// The source of the kernels "score" and "join". It holds only the names of operations, numbers of
/// slots and the bits of constants, and so none of the user's text.
std::string source_of(const formula::program& compiled, const kernel_choice& choice);

}  // namespace kullback::cuda
