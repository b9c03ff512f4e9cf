#pragma once

#include <functional>

#include "host/engine/fitting/fit_setup.hpp"

namespace kullback {

/// Fits the data sets from `first` on, with that engine.
using group_work = std::function<void(context& engine, std::size_t first, std::size_t size)>;

/// Cuts a batch into the groups that are fitted together: large ones in turn for a GPU, and for the
/// CPU small ones that stay in the cache, each on a thread of its own. Samples and bins may differ
/// in which parameters are searched, so a group holds one kind.
void for_each_group(context& engine, std::span<const data_set> batch, const fit_setup& setup,
                    const group_work& work);

}  // namespace kullback
