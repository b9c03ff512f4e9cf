#pragma once

#include <algorithm>
#include <charconv>
#include <clocale>
#include <cmath>
#include <cstdlib>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

/// Numbers as people write them in cells and labels.
namespace kullback::text {

inline bool take_prefix(std::string_view& text, std::initializer_list<std::string_view> choices) {
  for (const std::string_view choice : choices) {
    if (!text.starts_with(choice)) continue;
    text.remove_prefix(choice.size());
    return true;
  }
  return false;
}

inline bool take_suffix(std::string_view& text, std::initializer_list<std::string_view> choices) {
  for (const std::string_view choice : choices) {
    if (!text.ends_with(choice)) continue;
    text.remove_suffix(choice.size());
    return true;
  }
  return false;
}

inline std::optional<double> parse_plain(std::string_view text, char decimal) {
  std::string pointed;
  if (decimal != '.') {
    if (text.find('.') != text.npos) return {};
    pointed = text;
    std::replace(pointed.begin(), pointed.end(), decimal, '.');
    text = pointed;
  }
  const char* const end = text.data() + text.size();
  double value = NAN;
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (error == std::errc::result_out_of_range) {  // It is as good as infinite, or as 0.
    static const locale_t with_point = newlocale(LC_NUMERIC_MASK, "C", nullptr);
    value = strtod_l(std::string(text).c_str(), nullptr, with_point);
  }
  return stop == end && !std::isnan(value) ? std::optional(value) : std::nullopt;
}

inline std::size_t leading_digits(std::string_view text) {
  return std::min(text.size(), text.find_first_not_of("0123456789"));
}

inline std::optional<double> parse_grouped(std::string_view text, char decimal) {
  const std::size_t lead = leading_digits(text);
  if (lead == 0 || lead > 3 || text.front() == '0') return {};
  std::string digits(text.substr(0, lead));
  text.remove_prefix(lead);
  while (take_prefix(text, {decimal == '.' ? "," : ".", " ", "'", "\u00A0", "\u202F", "’"})) {
    if (leading_digits(text) != 3) return {};
    digits += text.substr(0, 3);
    text.remove_prefix(3);
  }
  return parse_plain(digits.append(text), decimal);
}

/// Reads a number as a spreadsheet shows it: with this decimal mark, and perhaps with separators
/// between thousands or a percent sign. NaN is not a number.
inline std::optional<double> parse_number(std::string_view text, char decimal = '.') {
  if (const auto plain = parse_plain(text, decimal)) return plain;
  const double sign = take_prefix(text, {"-", "−"}) ? -1 : 1;
  if (sign > 0) take_prefix(text, {"+"});
  const double divisor = take_suffix(text, {" %", "\u00A0%", "%"}) ? 100 : 1;
  if (text.starts_with('-')) return {};
  auto value = parse_plain(text, decimal);
  if (!value) value = parse_grouped(text, decimal);
  if (!value) return {};
  return sign * *value / divisor;
}

}  // namespace kullback::text
