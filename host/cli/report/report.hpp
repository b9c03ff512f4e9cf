#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "host/cli/session.hpp"
#include "host/io/write/json_writer.hpp"

/// The wording and layout that the commands share.
namespace kullback::cli {

using io::json_writer;

/// Cells in aligned columns.
class text_table {
 public:
  /// `alignment` has 'l' or 'r' for each column; the last goes for any further ones.
  explicit text_table(std::string_view alignment) : alignment_(alignment) {}
  void add(const std::vector<std::string>& cells);
  std::string str() const;

 private:
  std::string alignment_;
  label_list cells_;
  std::vector<std::int64_t> row_ends_;
  std::vector<std::size_t> widths_;
};

/// A user's label, cut to fit a table.
std::string shown(std::string_view label);
/// Rounded, or "-" for a figure that does not exist.
std::string figure(double value, int digits = 6);
/// Such as "KL 0.104792 nats".
std::string amount(const plot::quantity& quantity, double value);

/// Writes the measure, unit and device.
void write_provenance(json_writer& json, session& session);

}  // namespace kullback::cli
