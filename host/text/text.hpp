#pragma once

#include <bit>
#include <clocale>
#include <cstddef>
#include <cwctype>
#include <string>
#include <string_view>
#include <utility>

/// Users' UTF-8 text, compared loosely or made fit for one line of a terminal or a chart.
namespace kullback::text {

inline constexpr char32_t invalid = 0xFFFFFFFF;

/// Takes the first character off `rest`. A byte that does not start one gives `invalid`.
inline char32_t take_character(std::string_view& rest) {
  const auto lead = static_cast<unsigned char>(rest.front());
  const auto length = static_cast<std::size_t>(std::countl_one(lead));
  const std::string_view bytes = rest.substr(0, length);
  rest.remove_prefix(1);
  if (length == 0) return lead;
  if (length == 1 || length > 4 || bytes.size() < length) return invalid;
  char32_t code = lead & (0x7FU >> length);
  for (const char byte : bytes.substr(1)) {
    if ((byte & 0xC0) != 0x80) return invalid;
    code = code << 6 | (byte & 0x3F);
  }
  constexpr char32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
  if (code < least[length] || code > 0x10FFFF || (code >= 0xD800 && code <= 0xDFFF)) return invalid;
  rest.remove_prefix(length - 1);
  return code;
}

inline bool is_utf8(std::string_view text) {
  while (!text.empty()) {
    if ((text.front() & 0x80) == 0) {
      text.remove_prefix(1);
    } else if (take_character(text) == invalid) {
      return false;
    }
  }
  return true;
}

/// Terminal cells: none for a combining mark, two for East Asian characters and emoji.
inline std::size_t width(char32_t code) {
  const auto in = [code](char32_t first, char32_t last) { return code >= first && code <= last; };
  if (in(0x300, 0x36F) || in(0x200B, 0x200D) || in(0xFE00, 0xFE0F)) return 0;
  const bool wide = in(0x1100, 0x115F) || in(0x2E80, 0xA4CF) || in(0xAC00, 0xD7A3) ||
                    in(0xF900, 0xFAFF) || in(0xFF00, 0xFF60) || in(0x1F300, 0x1FAFF) ||
                    in(0x20000, 0x3FFFD);
  return wide ? 2 : 1;
}

/// Printable ASCII, of which each byte takes one cell.
inline bool is_plain(std::string_view text) {
  for (const char byte : text) {
    if (byte < 0x20 || byte > 0x7E) return false;
  }
  return true;
}

inline std::size_t width(std::string_view text) {
  if (is_plain(text)) return text.size();
  std::size_t cells = 0;
  while (!text.empty()) cells += width(take_character(text));
  return cells;
}

/// `text` without control characters or broken bytes. If it is wider than `limit`, its middle is
/// cut out, since long labels often differ only at one end.
inline std::string printable(std::string_view text, std::size_t limit = std::string::npos) {
  if (text.size() <= limit && is_plain(text)) return std::string(text);
  const std::size_t whole = text.size() > limit ? width(text) : 0;
  const std::size_t tail = limit * 2 / 5;
  std::string shown;
  bool cut = false;
  for (std::size_t cells = 0; !text.empty();) {
    const char* start = text.data();
    const char32_t code = take_character(text);
    const std::size_t before = std::exchange(cells, cells + width(code));
    if (whole > limit && cells >= limit - tail && before < whole - tail) {
      if (!std::exchange(cut, true)) shown += "…";
    } else if (code < 0x20 || (code >= 0x7F && code < 0xA0)) {
      shown += ' ';
    } else if (code == invalid || code == 0xFFFE || code == 0xFFFF) {
      shown += "\uFFFD";
    } else {
      shown.append(start, text.data());
    }
    if (shown.size() / 16 > limit) break;  // Combining marks take no cells, but do take room.
  }
  return shown;
}

inline char lower(char letter) {
  return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

/// A key under which names are equal if they differ only in letter case or spacing.
inline std::string folded(std::string_view name) {
  std::string key;
  while (!name.empty()) {
    const char32_t code = take_character(name);
    if (code == ' ' || code == '_' || code == '\t' || code == U'\u00A0') {
      if (!key.empty() && key.back() != ' ') key += ' ';
    } else if (code < 0x80) {
      key += lower(static_cast<char>(code));
    } else {
      static const locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
      key += '\x80' + std::to_string(unicode != nullptr ? towlower_l(code, unicode) : code) + ';';
    }
  }
  if (key.ends_with(' ')) key.pop_back();
  return key;
}

}  // namespace kullback::text
