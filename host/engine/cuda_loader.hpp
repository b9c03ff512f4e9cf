#pragma once

#include "kernels/backend.hpp"

namespace kullback {

/// Loads the CUDA back end on first use. Throws `device_unavailable`, saying why, if it cannot.
const cuda_module& load_cuda();

}  // namespace kullback
