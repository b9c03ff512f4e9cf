#pragma once

#include <cmath>
#include <optional>
#include <string>
#include <string_view>

#include "host/text/numbers.hpp"
#include "host/text/text.hpp"

/// Ranges of numbers as people write them in labels.
namespace kullback::text {

struct band {
  double lower, upper;
  char opening = 0, closing = 0;  ///< Brackets, where the label says whether it holds that end.
  std::string unit = {};
};

/// A number with what stands around it, as in "$10,000", "50k" or "14 years".
inline std::optional<band> parse_quantity(std::string_view text) {
  while (take_prefix(text, {" ", "$", "€", "£"}) || take_suffix(text, {" "})) continue;
  const std::size_t end = text.ends_with("inf") ? text.size() : text.find_last_of("0123456789") + 1;
  std::string_view unit = text.substr(end);
  const auto number = parse_number(text.substr(0, end));
  if (!number || unit.find_first_of("+-<>") != unit.npos) return {};
  if (unit == "k") return band{1000 * *number, 1000 * *number};
  take_prefix(unit, {" "});
  if (unit.size() > 2) take_suffix(unit, {"s"});
  return band{*number, *number, 0, 0, std::string(unit)};
}

/// A band with one end, such as "65+", "under 5" or "25 years and over".
inline std::optional<band> parse_open_band(std::string_view text) {
  std::string joined;
  char bracket = 0;
  if (take_prefix(text, {">=", "≥", "at least "}) ||
      take_suffix(text, {"+", " plus", " or more", " and over", " or over", " and above",
                         " or above", " and older", " or older", " and up"})) {
    bracket = '[';
  } else if (take_prefix(text, {"<=", "≤", "up to ", "at most "}) ||
             take_suffix(text,
                         {" or less", " or fewer", " and under", " or under", " and below"})) {
    bracket = ']';
  } else if (take_prefix(text, {">", "over ", "above ", "more than "})) {
    bracket = '(';
  } else if (take_prefix(text, {"<", "under ", "below ", "less than "})) {
    bracket = ')';
  } else if (const std::size_t plus = text.find("+ "); plus != text.npos) {
    bracket = '[';
    text = joined.append(text).erase(plus, 1);
  }
  const auto end = bracket == 0 ? std::nullopt : parse_quantity(text);
  if (!end) return {};
  if (bracket == ']' || bracket == ')') return band{-HUGE_VAL, end->upper, 0, bracket, end->unit};
  return band{end->lower, HUGE_VAL, bracket == '(' ? bracket : '\0', 0, end->unit};
}

/// The range of a label such as "0-10", "(40, 50]", "5 to 14 years" or "65+".
inline std::optional<band> parse_band(std::string_view label) {
  const std::size_t digits = leading_digits(label);
  if (digits == label.size() || label.find_first_of("0123456789") == label.npos) return {};
  std::string small(label);
  for (char& letter : small) letter = lower(letter);
  std::string_view text = small;
  take_prefix(text, {"aged ", "ages ", "age ", "from "});
  char opening = 0, closing = 0;
  if (text.starts_with('[') || text.starts_with('(')) {
    opening = text.front();
    closing = text.back();
    if (closing != ']' && closing != ')') return {};
    text = text.substr(1, text.size() - 2);
  }
  for (const std::string_view link :
       {", ", ",", " to under ", " to <", "-<", " - ", " to ", " bis ", "–", "—", "-"}) {
    const std::size_t at = text.find(link, 1);
    if (at == text.npos || (opening == 0 && link.starts_with(','))) continue;
    const auto low = parse_quantity(text.substr(0, at));
    const auto high = parse_quantity(text.substr(at + link.size()));
    if (!low || !high || low->lower >= high->upper) continue;
    if (link.ends_with('<') || link.ends_with("under ")) closing = ')';
    if (low->unit.empty() || low->unit == high->unit)
      return band{low->lower, high->upper, opening, closing, high->unit};
  }
  return opening == 0 ? parse_open_band(text) : std::nullopt;
}

/// The number in an outcome that stands for all above it too, such as "10+" or ">=10".
inline std::optional<double> open_outcome(std::string_view label) {
  const auto range = parse_band(label);
  const bool open = range && range->upper == HUGE_VAL && range->opening + range->closing == 0 &&
                    range->unit.empty();
  return open ? std::optional(range->lower) : std::nullopt;
}

}  // namespace kullback::text
