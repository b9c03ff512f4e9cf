#pragma once

#include "kullback/family.hpp"

namespace kullback {

/// The model of a count that has so much exposure. Throws `invalid_input` if the family takes none.
KULLBACK_API model with_exposure(const model& model, double exposure);

}  // namespace kullback
