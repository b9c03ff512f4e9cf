#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "host/io/input_file.hpp"
#include "host/io/number_buffer.hpp"
#include "host/io/text/records.hpp"
#include "host/io/text/sniff.hpp"
#include "host/io/value_rule.hpp"
#include "host/text/label_list.hpp"
#include "host/text/limits.hpp"

namespace kullback::io {

/// A column's position, from 0.
using column_id = std::size_t;

struct number_request {
  column_id column;
  value_rule rule;
  bool may_be_open = false;     ///< As in "10+" or "<0.5".
  bool may_be_missing = false;  ///< It then reads as NaN.
};

/// The columns to keep.
struct table_request {
  std::vector<number_request> numbers = {};
  std::vector<column_id> categories = {};  ///< Labels that repeat.
  std::optional<column_id> names = {};     ///< A label for each row.
  std::optional<column_id> marks = {};     ///< The one of the categories that may be blank.
};

/// The line that each row came from.
class line_map {
 public:
  void add(std::int64_t row, std::int64_t line) {
    if (jumps_.empty() || line - row != jumps_.back().offset) jumps_.push_back({row, line - row});
  }
  bool empty() const { return jumps_.empty(); }
  std::int64_t operator[](std::int64_t row) const;

 private:
  struct jump {
    std::int64_t row, offset;
  };
  std::vector<jump> jumps_;
};

struct category_column {
  label_index index;
  std::vector<std::uint32_t> of_row;
};

/// A row whose number is only a limit.
struct open_row {
  std::int64_t row;
  text::bound bound;
};

struct table_data {
  std::int64_t rows = 0;
  number_buffer numbers;  ///< Row-major, in the order of the request.
  std::vector<category_column> categories;
  label_list names;
  std::vector<open_row> open_rows;
  line_map lines;
};

/// A text table: first its columns can be examined, and then those that are wanted can be read.
class table {
 public:
  table(input_file& file, const read_options& options, bool for_models = false);

  const std::string& name() const { return file_.name(); }
  const read_options& options() const { return options_; }
  const table_shape& shape() const { return shape_; }
  const column_info& operator[](column_id column) const { return shape_.columns[column]; }

  /// The column that an option gives by name or number, or nothing if `wanted` is empty.
  std::optional<column_id> find(std::string_view wanted, option which) const;
  /// Such as "column 2 (count)".
  std::string describe(column_id column) const;
  /// Throws `invalid_input`, naming the file and the cell.
  [[noreturn]] void refuse_cell(std::int64_t line, column_id column, std::string_view cause) const;
  /// A column as an option names it.
  std::string argument(column_id column) const;
  /// The first few of these columns, for a message.
  std::string list(const std::vector<column_id>& columns) const;
  /// An option as the user would write it, perhaps naming a column.
  std::string spell(option which, std::string_view value = {}) const {
    return options_.spell(which, value);
  }
  std::string spell(option which, column_id column) const { return spell(which, argument(column)); }

  table_data read(const table_request& request);
  /// In place of `read`: hands over the data a block at a time, to take each whole record from.
  void each_block(const std::function<void(record_splitter&)>& take);
  /// Throws `invalid_input` if the row has more cells than the table has columns.
  void check_width(const record& row) const;

 private:
  /// Buffers at least `size` bytes if there are so many, and returns the whole lines among them.
  std::string_view buffer_lines(std::size_t size);
  std::string_view buffer_sample();

  input_file& file_;
  const read_options& options_;
  table_shape shape_;
};

}  // namespace kullback::io
