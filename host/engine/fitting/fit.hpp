#pragma once

#include "host/engine/fitting/fit_setup.hpp"

namespace kullback {

/// Fits one of the groups of `for_each_group` into `results`, which start out empty.
void fit_group(context& engine, source_group group, const fit_setup& setup,
               const fit_options& options, std::span<fit_result> results);

}  // namespace kullback
