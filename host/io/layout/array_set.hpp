#pragma once

#include "host/io/layout/data_sets.hpp"

namespace kullback::io {

/// Reads a column of a .npy array, and perhaps its counts, as one data set.
data_sets read_array_set(input_file& file, const read_options& options, value_rule outcomes);

}  // namespace kullback::io
