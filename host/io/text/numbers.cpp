#include "host/io/text/numbers.hpp"

#include <fast_float/fast_float.h>

#include <cmath>

#include "host/io/refuse.hpp"
#include "host/io/text/words.hpp"

namespace kullback::io {
namespace {

char other_mark(char decimal) { return decimal == '.' ? ',' : '.'; }

}  // namespace

bool is_missing(std::string_view text) {
  return text.empty() || is_one_of(text, {"na", "n/a", "nan", "-nan", "<na>", "null", "none", "\\n",
                                          "#n/a", "-", ".", "?"});
}

std::string_view without_currency(std::string_view text) {
  text::take_prefix(text, {"$", "€", "£"});
  text::take_suffix(text, {" €", "\u00A0€", "€"});
  return text;
}

bool looks_numeric(std::string_view text) {
  text = without_currency(text);
  return parse_number(text, '.') || parse_number(text, ',') || open_outcome(text);
}

std::optional<double> number_format::read(std::string_view text) const {
  const char* const end = text.data() + text.size();
  if (double value = 0; read_front(text.data(), end, value) == end && !std::isnan(value))
    return value;
  if (certain) return parse_number(text, decimal);
  const auto with_point = parse_number(text, '.'), with_comma = parse_number(text, ',');
  if (with_point && with_comma && *with_point != *with_comma) return {};
  return with_point || !doubt_points ? with_point : with_comma;
}

const char* number_format::read_front(const char* at, const char* end, double& value) const {
  value = NAN;
  if (!certain && doubt_points) return at;
  const fast_float::parse_options format(fast_float::chars_format::general, decimal);
  const auto parsed = fast_float::from_chars_advanced(at, end, value, format);
  if (parsed.ec != std::errc()) value = NAN;
  return parsed.ptr;
}

std::string number_format::explain(std::string_view text, const read_options& options) const {
  const char other = other_mark(decimal);
  const auto ours = parse_number(text, decimal), theirs = parse_number(text, other);
  const auto choice = [&](char mark) { return options.spell(option::decimal, quote({&mark, 1})); };
  if (ours && theirs) {
    return fmt::format("{} may be {} or {}: pass {} for the first, {} for the second", quote(text),
                       *ours, *theirs, choice(decimal), choice(other));
  }
  if (theirs) {
    return fmt::format(
        "{} is not a number with the decimal mark '{}': make the file consistent, or pass {}",
        quote(text), decimal, choice(other));
  }
  return quote(text) + " is not a number";
}

}  // namespace kullback::io
