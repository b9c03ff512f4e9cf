#include "host/io/text/records.hpp"

#include <algorithm>

namespace kullback::io {

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view no_break_space = "\u00A0";
  while (!text.empty()) {
    if (text.front() == ' ' || text.front() == '\t') {
      text.remove_prefix(1);
    } else if (text.back() == ' ' || text.back() == '\t') {
      text.remove_suffix(1);
    } else if (text.starts_with(no_break_space)) {
      text.remove_prefix(2);
    } else if (text.ends_with(no_break_space)) {
      text.remove_suffix(2);
    } else {
      break;
    }
  }
  return text;
}

std::string field::unescaped() const {
  std::string plain;
  for (std::size_t at = 0; at < text.size(); at += quoted && text[at] == '"' ? 2 : 1) {
    plain += text[at];
  }
  return plain;
}

bool record::is_comment() const {
  const std::string_view text = fields.front().text;
  if (*start != '#' || text.empty()) return false;
  if (text.size() == 1) return fields.size() == 1 || start[1] == ' ';
  // A lone word may be a tag or a colour in a list of labels.
  return text[1] == ' ' || text[1] == '#' ||
         (fields.size() == 1 && text.find(' ') != text.npos && text[1] > '9');
}

record_splitter::record_splitter(char delimiter, std::span<const line_range> skipped_lines)
    : delimiter_(delimiter), skipped_lines_(skipped_lines) {
  for (const char letter : {'\n', '\r', delimiter, delimiter == ' ' ? '\t' : delimiter}) {
    ends_field_[static_cast<unsigned char>(letter)] = true;
  }
}

void record_splitter::end_line(const char* at) {
  rest.remove_prefix(at - rest.data());
  rest.remove_prefix(rest.starts_with("\r\n") ? 2 : 1);
  ++line;
}

/// Returns where the field ends; `quote` itself if text follows the closing quote, so that the
/// quotes are only part of the text; or null if the field does not close within `rest`.
const char* record_splitter::read_quoted(const char* quote, field& out,
                                         std::int64_t& line_ends) const {
  const char* const end = rest.data() + rest.size();
  std::int64_t inner_ends = 0;
  const char* at = quote + 1;
  for (; at < end && (*at != '"' || at[1] == '"'); at += *at == '"' ? 2 : 1) {
    inner_ends += *at == '\r' || (*at == '\n' && at[-1] != '\r');
  }
  if (at == end) return nullptr;
  const char* after = at + 1;
  while (delimiter_ != ' ' && is_padding(*after)) ++after;
  if (!ends_field_[static_cast<unsigned char>(*after)]) return quote;
  out = {trimmed({quote + 1, at}), true};
  line_ends += inner_ends;
  return after;
}

bool record_splitter::split(std::vector<field>& fields) {
  fields.clear();
  std::int64_t line_ends = 0;
  for (const char* at = rest.data();; ++at) {
    while (is_padding(*at)) ++at;
    field cell;
    const char* start = at;
    if (*at == '"' && (at = read_quoted(at, cell, line_ends)) == nullptr) return false;
    if (at == start) {
      while (!ends_field_[static_cast<unsigned char>(*at)]) ++at;
      cell.text = trimmed({start, at});
    }
    if (fields.size() <= max_columns) {
      fields.push_back(cell);
    } else if (!cell.text.empty()) {
      fields.back() = cell;
    }
    if (*at == '\n' || *at == '\r') {
      line += line_ends;
      end_line(at);
      return true;
    }
  }
}

bool record_splitter::next(record& out) {
  out.empty_rows_above = 0;
  while (!rest.empty()) {
    const auto holds_line = [&](line_range range) {
      return line >= range.first && line <= range.last;
    };
    if (std::any_of(skipped_lines_.begin(), skipped_lines_.end(), holds_line)) {
      end_line(&rest[rest.find_first_of("\r\n")]);
      continue;
    }
    out.line = line;
    out.start = rest.data();
    if (!split(out.fields)) return false;
    while (!out.fields.empty() && out.fields.back().text.empty()) out.fields.pop_back();
    if (!out.fields.empty()) return true;
    ++out.empty_rows_above;
  }
  return false;
}

std::string_view whole_lines(std::string_view text) {
  if (text.ends_with('\r')) text.remove_suffix(1);
  const auto last = std::find_if(text.rbegin(), text.rend(),
                                 [](char letter) { return letter == '\n' || letter == '\r'; });
  return text.substr(0, text.rend() - last);
}

}  // namespace kullback::io
