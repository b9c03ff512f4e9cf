#include "host/cli/report.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "host/text/text.hpp"

namespace kullback::cli {

void text_table::add(std::vector<std::string> cells) {
  for (std::string& cell : cells) cell = text::printable(cell);
  rows_.push_back(std::move(cells));
}

std::string text_table::str() const {
  std::vector<std::size_t> widths;
  for (const auto& row : rows_) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], text::width(row[column]));
    }
  }
  std::string lines;
  for (const auto& row : rows_) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      const std::string gap(widths[column] - text::width(row[column]), ' ');
      const bool left = alignment_[std::min(column, alignment_.size() - 1)] == 'l';
      lines.append("  ").append(left ? row[column] : gap).append(left ? gap : row[column]);
    }
    lines.erase(lines.find_last_not_of(' ') + 1) += '\n';
  }
  return lines;
}

std::string shown(std::string_view label) { return text::printable(label, 40); }

std::string figure(double value) { return std::isnan(value) ? "-" : fmt::format("{:.6g}", value); }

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
}

}  // namespace kullback::cli
