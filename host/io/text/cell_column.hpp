#pragma once

#include <cmath>
#include <string>
#include <vector>

#include "host/io/text/records.hpp"
#include "host/io/text/table.hpp"
#include "kullback/drift.hpp"

namespace kullback::io {

/// The cells of one column, which are numbers, words or missing, until all have shown its kind.
class cell_column {
 public:
  cell_column(const table& table, column_id at, std::string name)
      : position(at), table_(table), name_(std::move(name)) {}

  /// Rows that are passed over are missing.
  void add(std::int64_t row, const field& cell, std::int64_t line) {
    const char* const end = cell.text.data() + cell.text.size();
    double value = 0;
    if (cell.text.empty()) return;
    if (expects_word_ || table_.shape().numbers.read_front(cell.text.data(), end, value) != end ||
        std::isnan(value))
      return add_other(row, cell, line);
    add_number(row, value);
  }
  bool has_seen(std::string_view word) const { return words_.find(word).has_value(); }
  /// Leaves out the rows from this number on, or adds missing ones up to it.
  void keep(std::int64_t rows);
  bool is_empty() const { return numbers_.empty() && codes_.empty(); }
  /// The column, with its values moved into one of these.
  data_column finish(std::vector<double>& numbers, std::vector<std::int32_t>& codes);

  const column_id position;

 private:
  void add_number(std::int64_t row, double value) {
    if (std::ssize(numbers_) < row) numbers_.resize(row, NAN);
    numbers_.push_back(value);
  }
  void add_other(std::int64_t row, const field& cell, std::int64_t line);
  bool make_booleans();
  void make_categories(data_column& made);

  const table& table_;
  std::string name_;
  std::int64_t rows_ = 0;
  bool expects_word_ = false;
  std::vector<double> numbers_;
  std::vector<std::int32_t> codes_;
  label_index words_;
  std::int64_t first_word_line_ = 0;
};

}  // namespace kullback::io
