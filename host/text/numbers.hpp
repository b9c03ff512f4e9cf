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

/// Numbers and intervals as people write them in cells and labels.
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

/// The number in an outcome that stands for all above it too, such as "10+" or ">=10".
inline std::optional<std::string_view> open_outcome(std::string_view text) {
  const bool open =
      take_suffix(text, {" +", "+", " or more"}) || take_prefix(text, {">= ", ">=", "≥ ", "≥"});
  if (!open || !parse_number(text)) return {};
  return text;
}

struct interval {
  double lower, upper;
  char bracket = 0;  ///< '[' or '(', if the label says whether it holds its lower end.
};

/// The ends of a label such as "[0, 10)" or "0-10".
inline std::optional<interval> parse_interval(std::string_view text) {
  const char bracket = take_prefix(text, {"["}) ? '[' : take_prefix(text, {"("}) ? '(' : '\0';
  if (bracket != 0 && !take_suffix(text, {"]", ")"})) return {};
  for (const std::string_view link : {", ", ",", " - ", " to ", "–", "-"}) {
    if ((bracket != 0) != link.starts_with(',')) continue;
    const std::size_t at = text.find(link, 1);
    if (at == text.npos) continue;
    const auto lower = parse_number(text.substr(0, at));
    const auto upper = parse_number(text.substr(at + link.size()));
    if (lower && upper && *lower < *upper) return interval{*lower, *upper, bracket};
  }
  return {};
}

}  // namespace kullback::text
