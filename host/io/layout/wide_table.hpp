#pragma once

#include "host/io/layout/histograms.hpp"

namespace kullback::io {

/// Reads a table that has one histogram in each row, and perhaps a column of their names.
histograms read_wide_table(table& table, value_rule rule);

}  // namespace kullback::io
