#pragma once

#include <span>
#include <vector>

#include "host/io/text/records.hpp"
#include "host/io/text/table.hpp"

/// The rows and columns that a spreadsheet adds to sum or average the others, and that are not
/// data.
namespace kullback::io {

/// Judges a table's rows while they are read into `data`.
class total_rows {
 public:
  total_rows(const table& table, const table_request& request, table_data& data)
      : table_(table), request_(request), data_(data), rule_(table.options().text.totals) {}

  /// Whether the next row is to be left out. Refuses one that may be either total or data.
  bool leaves_out(const record& row, std::span<const column_id> label_columns);
  /// Judges the first and last rows by their values, whatever their labels say.
  void check_ends(bool labelled);
  /// Tells the user what was left out.
  void report() const;

 private:
  bool is_total(const record& row, std::span<const column_id> label_columns);
  void add_up(std::int64_t rows);
  void count(std::int64_t line) {
    if (dropped_++ == 0) first_line_ = line;
  }

  const table& table_;
  const table_request& request_;
  table_data& data_;
  totals_rule rule_;
  /// Sums of the rows that were kept: of all, and of those since the latest total.
  std::vector<double> sums_, subtotals_;
  std::int64_t summed_rows_ = 0, dropped_ = 0, first_line_ = 0;
  std::string first_label_;  ///< If it speaks of a total.
};

/// Takes columns of totals out of a reading's bins, and out of `data`, which holds those bins.
void drop_total_columns(const table& table, table_reading& reading, table_data& data);

}  // namespace kullback::io
