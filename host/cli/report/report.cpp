#include "host/cli/report/report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "host/text/text.hpp"

namespace kullback::cli {

void text_table::add(const std::vector<std::string>& cells) {
  widths_.resize(std::max(widths_.size(), cells.size()));
  for (std::size_t column = 0; column < cells.size(); ++column) {
    const std::string cell = text::printable(cells[column]);
    widths_[column] = std::max(widths_[column], text::width(cell));
    cells_.push_back(cell);
  }
  row_ends_.push_back(cells_.size());
}

std::string text_table::str() const {
  std::string lines;
  for (std::int64_t next = 0; const std::int64_t end : row_ends_) {
    for (std::size_t column = 0; next < end; ++column) {
      const std::string_view cell = cells_[next++];
      const std::size_t gap = widths_[column] - text::width(cell);
      const bool left = alignment_[std::min(column, alignment_.size() - 1)] == 'l';
      lines.append(left ? 2 : 2 + gap, ' ').append(cell).append(left ? gap : 0, ' ');
    }
    lines.erase(lines.find_last_not_of(' ') + 1) += '\n';
  }
  return lines;
}

std::string shown(std::string_view label) { return text::printable(label, 40); }

std::string figure(double value, int digits) {
  if (std::isnan(value)) return "-";
  char text[32];
  return {text, std::to_chars(text, std::end(text), value, std::chars_format::general, digits).ptr};
}

std::string amount(const plot::quantity& quantity, double value) {
  const std::string& name = quantity.measure;
  return fmt::format("{} {}{}{}",
                     name == "kl"   ? "KL"
                     : name == "js" ? "JS"
                                    : name,
                     figure(value), quantity.unit.empty() ? "" : " ", quantity.unit);
}

void write_provenance(json_writer& json, session& session) {
  json.key("measure").text(session.quantity().measure);
  json.key("unit").text_or_null(session.quantity().unit);
  json.key("device").text(session.engine().last_device());
  json.key("read").open('[');
  for (const std::string& line : session.readings()) json.text(line);
  json.close();
}

}  // namespace kullback::cli
