#pragma once

#include <cstdint>
#include <vector>

#include "host/io/text/records.hpp"
#include "host/io/text/table.hpp"
#include "host/io/text/totals.hpp"

namespace kullback::io {

/// Checks a table's rows and keeps the columns that were asked for.
class row_reader {
 public:
  row_reader(const table& table, const table_request& request);

  /// Reads every whole record that the splitter has.
  void read(record_splitter& splitter);
  table_data finish();

 private:
  void read_plain_lines(record_splitter& splitter);
  const char* read_plain_cell(column_id column, const char* at, const char* end, double* values);
  void read_record();
  void check_width() const;
  bool read_numbers(double* values, text::bound& bound);
  bool has_labels() const;
  void keep_labels(std::int64_t line);
  void check_label(std::string_view label, column_id column) const;
  void note_look_alikes(const label_list& labels, column_id column) const;

  [[noreturn]] void refuse_cell(column_id column, std::string_view cause) const;
  std::string skipping_this_line() const;
  void missing_cell(column_id column, bool is_amount) const;

  const table& table_;
  const table_request& request_;
  const text_options& options_;
  const number_format format_;
  table_data data_;
  total_rows totals_;
  record row_;
  std::int64_t rows_with_gaps_ = 0, empty_rows_ = 0, comments_ = 0;

  /// For each column, its place among the requested numbers; or one of these.
  static constexpr std::int64_t text_cell = -1, unwanted = -2, must_be_empty = -3;
  std::vector<std::int64_t> slots_;
  std::vector<column_id> label_columns_, blank_columns_;
  bool plain_lines_ = true;
};

}  // namespace kullback::io
