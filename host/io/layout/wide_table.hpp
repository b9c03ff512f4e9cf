#pragma once

#include "host/io/layout/histograms.hpp"

namespace kullback::io {

/// Reads a table that has one histogram in each row, or in each column.
histograms read_wide_table(table& table, table_reading reading, value_rule rule);

}  // namespace kullback::io
