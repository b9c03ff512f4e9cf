#pragma once

#include "kernels/interface/stages.hpp"

namespace kullback::cpu {

/// Finds the distinct pairs of sound data, in `storage`. `tabulate` sorts what has only one key.
void tabulate_pairs(data_kind kind, const data_view& data, tabulator tabulate, int threads,
                    tabulation& storage, tally& result);

}  // namespace kullback::cpu
