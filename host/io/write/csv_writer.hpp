#pragma once

#include <cmath>
#include <string_view>

#include "host/io/write/output.hpp"

namespace kullback::io {

/// Writes CSV cell by cell.
class csv_writer {
 public:
  explicit csv_writer(output& out) : out_(out) {}

  /// Text that a spreadsheet would run as a formula gets an apostrophe in front.
  void text(std::string_view cell);
  /// NaN, which stands for a figure that does not exist, leaves the cell empty.
  template <class T>
  void number(T value) {
    start_cell();
    if (!std::isnan(value)) out_.write_number(value);
  }
  void end_row() {
    out_.write("\n");
    row_started_ = false;
  }

 private:
  void start_cell() {
    if (row_started_) out_.write(",");
    row_started_ = true;
  }

  output& out_;
  bool row_started_ = false;
};

}  // namespace kullback::io
