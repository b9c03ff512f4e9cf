#pragma once

// The `run_stage` of every stage in the two jobs.hpp.

#include "kernels/models/cells/layout.hpp"
#include "kernels/models/cells/weights.hpp"
#include "kernels/models/resampling/draws.hpp"
#include "kernels/models/resampling/edf.hpp"
#include "kernels/models/results/conclusions.hpp"
#include "kernels/models/search/refinement.hpp"
#include "kernels/models/search/thinning.hpp"
#include "kernels/models/series.hpp"
