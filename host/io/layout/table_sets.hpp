#pragma once

#include "host/io/layout/data_sets.hpp"
#include "host/io/layout/roles.hpp"

namespace kullback::io {

/// Reads the columns that have these parts, which include a value, as a data set for each group.
data_sets read_table_sets(table& table, const column_roles& roles, value_rule outcomes);

}  // namespace kullback::io
