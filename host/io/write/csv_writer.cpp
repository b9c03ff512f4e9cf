#include "host/io/write/csv_writer.hpp"

#include "host/io/text/numbers.hpp"

namespace kullback::io {

void csv_writer::text(std::string_view cell) {
  start_cell();
  // Semicolons and tabs too, since some spreadsheets split on them and would find a formula after.
  const bool quoted = cell.find_first_of(",;\"\t\r\n") != cell.npos;
  if (quoted) out_.write("\"");
  const std::size_t first = cell.find_first_not_of(" \t\r\n");
  if (first != cell.npos && std::string_view("=+-@").find(cell[first]) != cell.npos &&
      !std::isfinite(parse_number(cell).value_or(HUGE_VAL))) {
    out_.write("'");
  }
  for (std::size_t quote = 0; (quote = cell.find('"')) != cell.npos;
       cell.remove_prefix(quote + 1)) {
    out_.write(cell.substr(0, quote));
    out_.write("\"\"");
  }
  out_.write(cell);
  if (quoted) out_.write("\"");
}

}  // namespace kullback::io
