#pragma once

#include "host/engine/drift/groups.hpp"

namespace kullback {

/// Bins and counts columns of agreeing kinds, in each group. Values outside given edges get an open
/// bin at that end.
std::vector<counted_column> count_columns(const context_options& threads,
                                          std::span<const column_pair> columns,
                                          const grouping& groups, const bin_choice& bins);

}  // namespace kullback
