#include "host/io/text/numbers.hpp"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <cmath>

#include "host/io/refuse.hpp"
#include "host/io/text/words.hpp"

namespace kullback::io {
namespace {

using namespace std::string_view_literals;

char other_mark(char decimal) { return decimal == '.' ? ',' : '.'; }

bool take_prefix(std::string_view& text, std::initializer_list<std::string_view> choices) {
  for (const std::string_view choice : choices) {
    if (!text.starts_with(choice)) continue;
    text.remove_prefix(choice.size());
    return true;
  }
  return false;
}

bool take_suffix(std::string_view& text, std::initializer_list<std::string_view> choices) {
  for (const std::string_view choice : choices) {
    if (!text.ends_with(choice)) continue;
    text.remove_suffix(choice.size());
    return true;
  }
  return false;
}

const char* parse_front(const char* at, const char* end, char decimal, double& value) {
  const fast_float::parse_options format(fast_float::chars_format::general, decimal);
  const auto parsed = fast_float::from_chars_advanced(at, end, value, format);
  if (parsed.ec != std::errc()) value = NAN;
  return parsed.ptr;
}

std::optional<double> parse_plain(std::string_view text, char decimal) {
  const char* end = text.data() + text.size();
  double value = 0;
  if (parse_front(text.data(), end, decimal, value) != end || std::isnan(value)) return {};
  return value;
}

std::size_t leading_digits(std::string_view text) {
  return std::min(text.size(), text.find_first_not_of("0123456789"));
}

std::optional<double> parse_grouped(std::string_view text, char decimal) {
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

}  // namespace

std::optional<double> parse_number(std::string_view text, char decimal) {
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

std::optional<std::string_view> open_outcome(std::string_view text) {
  const bool open =
      take_suffix(text, {" +", "+", " or more"}) || take_prefix(text, {">= ", ">=", "≥ ", "≥"});
  if (!open || !parse_number(text)) return {};
  return text;
}

std::optional<range> parse_interval(std::string_view text) {
  const bool bracketed = take_prefix(text, {"[", "("});
  if (bracketed && !take_suffix(text, {"]", ")"})) return {};
  for (const std::string_view link : {", "sv, ","sv, " - "sv, " to "sv, "–"sv, "-"sv}) {
    const std::size_t at = text.find(link, 1);
    if (at == std::string_view::npos || bracketed != link.starts_with(',')) continue;
    const auto lower = parse_number(text.substr(0, at));
    const auto upper = parse_number(text.substr(at + link.size()));
    if (lower && upper && *lower < *upper) return range{*lower, *upper};
  }
  return {};
}

bool is_missing(std::string_view text) {
  return text.empty() || is_one_of(text, {"na", "n/a", "nan", "-nan", "<na>", "null", "none", "\\n",
                                          "#n/a", "-", ".", "?"});
}

bool looks_numeric(std::string_view text) {
  take_prefix(text, {"$", "€", "£"});
  take_suffix(text, {" €", "\u00A0€", "€"});
  return parse_number(text, '.') || parse_number(text, ',') || open_outcome(text);
}

std::optional<double> number_format::read(std::string_view text) const {
  if (certain) return parse_number(text, decimal);
  if (!doubt_points) {
    if (const auto plain = parse_plain(text, '.')) return plain;
  }
  const auto with_point = parse_number(text, '.'), with_comma = parse_number(text, ',');
  if (with_point && with_comma && *with_point != *with_comma) return {};
  return with_point || !doubt_points ? with_point : with_comma;
}

const char* number_format::read_front(const char* at, const char* end, double& value) const {
  if (certain || !doubt_points) return parse_front(at, end, decimal, value);
  value = NAN;
  return at;
}

std::string number_format::explain(std::string_view text) const {
  const char other = other_mark(decimal);
  const auto ours = parse_number(text, decimal), theirs = parse_number(text, other);
  if (ours && theirs) {
    return fmt::format(
        "{} may be {} or {}: pass --decimal '{}' for the first, --decimal '{}' for "
        "the second",
        quote(text), *ours, *theirs, decimal, other);
  }
  if (theirs) {
    return fmt::format(
        "{} is not a number with the decimal mark '{}': make the file consistent, or "
        "pass --decimal '{}'",
        quote(text), decimal, other);
  }
  return quote(text) + " is not a number";
}

}  // namespace kullback::io
