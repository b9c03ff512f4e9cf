#pragma once

#include "host/engine/fitting/fit_setup.hpp"

namespace kullback {

/// How many of the first data sets are fitted together. Samples and bins may differ in which
/// parameters are searched, so a group holds one kind.
std::size_t group_size(std::span<const data_set> batch);

/// Fits such a group into `results`, which start out empty.
void fit_group(context& engine, source_group group, const fit_setup& setup,
               const fit_options& options, std::span<fit_result> results);

}  // namespace kullback
