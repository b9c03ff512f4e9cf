#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "host/io/options.hpp"
#include "host/io/text/numbers.hpp"
#include "host/io/text/words.hpp"
#include "host/text/limits.hpp"
#include "kullback/reading.hpp"

namespace kullback::io {

/// What a table's first rows show of a column.
struct column_info {
  std::string name;
  column_meaning meaning = column_meaning::unknown;
  bool numeric = false;
  bool blank = false;       ///< It has neither a name nor values.
  bool has_bands = false;   ///< Some of its cells are such as "0-10".
  bool repeats = false;     ///< Some text comes again, so it holds categories.
  bool of_figures = false;  ///< It holds numbers or dates.

  /// Whether a cell is a word among figures, as the label of a footer is.
  bool is_stranger(std::string_view cell) const {
    return of_figures && !cell.empty() && static_cast<unsigned char>(cell.front()) > '9' &&
           !is_missing(cell) && !looks_numeric(cell) && !text::is_limit(cell);
  }
};

struct table_shape {
  char delimiter = ',';
  number_format numbers;
  bool has_header = false, header_in_doubt = false;
  std::vector<column_info> columns;
  table_sample sample;
  std::size_t data_offset = 0;  ///< Where the first row of data starts.
  std::int64_t data_line = 1;
};

/// Works out a table's delimiter, header and decimal mark from its first lines. In one
/// `for_models`, a cell such as "<0.5" may be an observation.
table_shape sniff(const std::string& file, std::string_view lines, const read_options& options,
                  bool for_models);

}  // namespace kullback::io
