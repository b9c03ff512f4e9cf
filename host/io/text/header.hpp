#pragma once

#include <span>
#include <string>
#include <vector>

#include "host/io/text/records.hpp"

namespace kullback::io {

using rows_view = std::span<const record>;

struct table_top {
  bool has_header = false;
  std::vector<std::string> names;  ///< One for each column; empty ones if there is no header.
  rows_view data;                  ///< Empty if there are only comments.
};

/// Tells the comments, title and header among a table's first rows from its data.
table_top find_header(const std::string& file, rows_view rows, char delimiter,
                      const read_options& options);

/// Whether a column numbers its rows, from 0 or 1.
bool counts_up(rows_view rows, std::size_t column);

}  // namespace kullback::io
