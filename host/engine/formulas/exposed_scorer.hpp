#pragma once

#include "kernels/interface/models.hpp"

namespace kullback {

/// A scorer of any cells. With exposure, each count has a model of its own, in which the parameter
/// at `exposed_position` is the candidate's times the exposure.
std::unique_ptr<formula_scorer> prepare_scorer(model_kernels& kernels, const formula_job& job,
                                               int exposed_position);

}  // namespace kullback
