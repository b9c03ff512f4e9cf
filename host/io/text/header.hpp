#pragma once

#include <span>
#include <string>
#include <vector>

#include "host/io/text/records.hpp"

namespace kullback::io {

using rows_view = std::span<const record>;

struct table_top {
  bool has_header = false;
  bool in_doubt = false;           ///< It is a word over words that look like it.
  std::vector<std::string> names;  ///< One for each column; empty ones if there is no header.
  rows_view data;                  ///< Empty if there are only comments.
};

/// Tells the comments, title and header among a table's first rows from its data.
table_top find_header(const std::string& file, rows_view rows, char delimiter,
                      const read_options& options, bool for_models);

}  // namespace kullback::io
