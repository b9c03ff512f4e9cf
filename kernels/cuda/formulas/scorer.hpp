#pragma once

#include "kernels/cuda/formulas/kernel_cache.hpp"
#include "kernels/cuda/models/stages.hpp"
#include "kernels/cuda/models/summariser.hpp"

namespace kullback::cuda {

/// What a formula is scored with, which a back end keeps from one call to the next.
struct formula_tools {
  device& gpu;
  device_stages& stages;
  reductions& reduce;
  summariser& summarise;
  kernel_cache& kernels;
  buffer &sums, &scores;
};

std::unique_ptr<formula_scorer> make_formula_scorer(const formula_job& job,
                                                    const formula_tools& tools);

}  // namespace kullback::cuda
