#pragma once

#include <functional>
#include <string>
#include <vector>

#include "host/io/options.hpp"
#include "kullback/drift.hpp"

namespace kullback::io {

/// A table with an observation of each column in each row.
struct record_table {
  std::string source;
  std::int64_t rows = 0;
  std::vector<data_column> columns = {};
  std::vector<std::string> names = {};  ///< Of all the file's columns, wanted or not.
  std::string reading = {};             ///< How the file was read, in a line.
  /// What the columns' values point into.
  std::vector<std::vector<double>> numbers = {};
  std::vector<std::vector<std::int32_t>> codes = {};
};

/// Reads the `wanted` columns of a text table or a .npy array. A column's kind follows from all of
/// its cells, and a blank or a mark such as NA is a missing value.
record_table read_records(const std::string& path, const read_options& options,
                          const std::function<bool(const std::string& name)>& wanted);

}  // namespace kullback::io
