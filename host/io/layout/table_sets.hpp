#pragma once

#include "host/io/layout/data_sets.hpp"
#include "host/io/layout/roles.hpp"

namespace kullback::io {

/// Reads the columns that have these parts as a data set for each group.
data_sets read_table_sets(table& table, const table_reading& roles,
                          outcome_kind kind = outcome_kind::any);

}  // namespace kullback::io
