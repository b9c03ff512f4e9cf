#pragma once

#include "host/io/layout/histograms.hpp"

namespace kullback::io {

bool is_matrix_market(input_file& file);

/// A histogram in each row, or with `transpose` in each column.
histograms read_matrix_market(input_file& file, const read_options& options, value_rule rule);

}  // namespace kullback::io
