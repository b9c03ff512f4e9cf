#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "host/io/options.hpp"
#include "host/io/text/numbers.hpp"
#include "host/io/text/words.hpp"

namespace kullback::io {

/// What a table's first rows show of a column.
struct column_info {
  std::string name;
  column_meaning meaning = column_meaning::unknown;
  bool numeric = false;
  bool blank = false;      ///< It has neither a name nor values.
  bool gaps = false;       ///< Half or more of its cells are empty.
  bool running = false;    ///< It counts up by one.
  bool rising = false;     ///< It rises in whole numbers, as sorted identifiers do.
  bool intervals = false;  ///< It holds labels such as "0-10".
};

struct table_shape {
  char delimiter = ',';
  number_format numbers;
  bool has_header = false;
  std::vector<column_info> columns;
  std::int64_t sampled_rows = 0;
  std::size_t data_offset = 0;  ///< Where the first row of data starts.
  std::int64_t data_line = 1;
};

/// Works out a table's delimiter, header and decimal mark from its first lines.
table_shape sniff(const std::string& file, std::string_view lines, const read_options& options);

}  // namespace kullback::io
