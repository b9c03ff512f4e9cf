#include "host/engine/tables/censoring.hpp"

#include "host/engine/tables/patterns.hpp"
#include "host/text/numbers.hpp"
#include "host/text/words.hpp"

namespace kullback {
namespace {

using namespace patterns;
using text::has_word;
using text::is_one_of;

bool names_censoring(std::string_view name) {
  return has_word(name, {"censored", "censor", "cens", "censoring", "cnsr"});
}
bool denies(std::string_view words) { return has_word(words, {"not", "non", "no", "un"}); }
bool says_detected(std::string_view words) { return has_word(words, {"detected", "detect"}); }

bool says_left(std::string_view words) {
  if (has_word(words, {"above", "right"})) return false;
  return has_word(words, {"left", "below", "nd", "nondetect", "undetected", "bdl", "bql", "blq",
                          "lod", "loq"}) ||
         (says_detected(words) && denies(words));
}

bool says_failed(std::string_view words) {
  return has_word(words, {"fail", "failed", "failure", "dead", "died", "death", "deceased"});
}

bool says_exact(std::string_view words) {
  if (names_censoring(words)) return denies(words);
  return !denies(words) &&
         (says_detected(words) || says_failed(words) ||
          has_word(words, {"exact", "uncensored", "observed", "complete", "event", "events"}));
}

std::optional<bool> truth_of(std::string_view mark) {
  const std::optional<double> number = text::parse_number(mark);
  if (number == 1 || is_one_of(mark, {"true", "yes", "y", "t"})) return true;
  if (number == 0 || is_one_of(mark, {"false", "no", "n", "f"})) return false;
  return {};
}

/// What a mark says whatever its column is called. `side` is that of one that names no side.
std::optional<censoring> plain_meaning(std::string_view mark, censoring side) {
  const bool is_markup = mark.starts_with('<') && mark.find('>') != std::string_view::npos;
  if (is_markup || has_word(mark, {"interval"})) return {};
  if (std::string_view rest = mark;
      text::take_prefix(rest, {">", "≥", "+"}) || has_word(mark, {"right", "above", "uloq"}))
    return censoring::right;
  if (std::string_view rest = mark; text::take_prefix(rest, {"<", "≤"}) || says_left(mark))
    return censoring::left;
  if (says_exact(mark) || is_one_of(mark, {"=", "f", "none"})) return censoring::none;
  if (text::says_censored(mark) || is_one_of(mark, {"s", "c", "living"})) return side;
  return {};
}

/// Marks that are yes or no, or 1 and 2 as in R's survival package. A blank may stand for no.
std::vector<std::optional<bool>> truths_of(std::span<const std::string_view> marks,
                                           bool of_events) {
  const auto has = [&](auto test) { return std::ranges::any_of(marks, test); };
  const auto is = [](double number) {
    return [=](std::string_view mark) { return text::parse_number(mark) == number; };
  };
  const bool from_one = of_events && marks.size() == 2 && has(is(1)) && has(is(2));
  const bool has_no = has([](std::string_view mark) { return truth_of(mark) == false; });
  // Without a T, an F is for failed.
  const auto has_letter = [&](std::string_view letter) {
    return has([=](std::string_view mark) { return is_one_of(mark, {letter}); });
  };
  if (has_letter("f") && !has_letter("t")) return {std::nullopt};
  std::vector<std::optional<bool>> truths;
  for (const std::string_view mark : marks)
    truths.push_back(from_one ? is(2)(mark) : mark.empty() && !has_no ? false : truth_of(mark));
  return truths;
}

/// In any language: the rows of one level are just those that share the greatest time.
bool marks_the_end(const table_column& flags, const std::vector<double>& times) {
  if (std::max(flags.texts.size(), flags.numbers.size()) != times.size()) return false;
  const std::size_t last = std::ranges::max_element(times) - times.begin();
  for (std::size_t row = 0; row < times.size(); ++row) {
    const bool alike = flags.texts.empty() ? flags.numbers[row] == flags.numbers[last]
                                           : flags.texts[row] == flags.texts[last];
    if (alike != (times[row] == times[last])) return false;
  }
  return std::ranges::count(times, times[last]) > 2 && levels(times).size() > 3;
}

}  // namespace

std::vector<censoring> censoring_of(const labels& marks) {
  const std::string_view name = marks.argument;
  const censoring side =
      says_left(name) || says_detected(name) ? censoring::left : censoring::right;
  const bool of_events =
      says_exact(name) || (!names_censoring(name) && !says_left(name) &&
                           (has_word(name, {"status", "delta"}) || is_one_of(name, {"e", "d"})));
  std::vector<censoring> found;
  const auto truths = truths_of(marks.texts, of_events);
  if (std::ranges::count(truths, std::optional<bool>()) == 0) {
    for (const auto& truth : truths) found.push_back(truth == of_events ? censoring::none : side);
    return found;
  }

  // One mark that says nothing is the opposite of the others, if they agree.
  std::vector<std::optional<censoring>> meanings;
  for (const std::string_view mark : marks.texts) meanings.push_back(plain_meaning(mark, side));
  const auto unknown = std::ranges::count(meanings, std::optional<censoring>());
  const auto exact = std::ranges::count(meanings, std::optional(censoring::none));
  const auto known = std::ssize(meanings) - unknown;
  if (unknown > 1 || known == 0 || (unknown == 1 && exact > 0 && exact < known)) return {};
  for (std::size_t at = 0; at < meanings.size(); ++at) {
    if (!meanings[at] && (has_word(marks.texts[at], {"interval", "na", "nan", "null", "unknown"}) ||
                          is_one_of(marks.texts[at], {"n/a", "#n/a", "?"})))
      return {};
    found.push_back(meanings[at].value_or(exact > 0 ? side : censoring::none));
  }
  return found;
}

namespace columns {

verdict marks_censoring(const table_column& flags, const table_column& times) {
  const std::vector<std::string> words = levels(flags.texts);
  const auto any = [&](auto test) { return words.size() <= 4 && std::ranges::any_of(words, test); };
  if (any([](std::string_view word) {
        return has_word(word, {"censored", "suspended", "suspension"}) ||
               is_one_of(word, {"<", ">", "<=", ">=", "≤", "≥"});
      }))
    return verdict::yes;
  // F and S are failed and suspended.
  if (any(text::says_censored) || words == std::vector<std::string>{"F", "S"} ||
      (words.size() > 1 && any(says_failed)))
    return verdict::perhaps;
  if (words.size() + levels(flags.numbers).size() != 2) return verdict::no;
  const bool coded = words.empty() ? all_within(flags.numbers, 0, 2)
                                   : is_one_of(words[0], {"false", "no", "n", "f"});
  const bool named =
      names_censoring(flags.name) ||
      (coded && has_word(flags.name, {"status", "event", "failed", "dead", "died", "death"}));
  return named || marks_the_end(flags, times.numbers) ? verdict::perhaps : verdict::no;
}

verdict are_limits(const table_column& lower, const table_column& upper, bool counted) {
  std::vector<std::pair<double, double>> rows;
  bool has_signs = false;
  for (std::size_t row = 0; row < lower.numbers.size(); ++row) {
    const double from = std::isnan(lower.numbers[row]) ? -HUGE_VAL : lower.numbers[row];
    const double to = std::isnan(upper.numbers[row]) ? HUGE_VAL : upper.numbers[row];
    has_signs |= from == to || std::isinf(to - from);
    if (from <= to) rows.emplace_back(from, to);
  }
  // A slip in one row is the reader's to point out.
  if (10 * rows.size() < 7 * lower.numbers.size()) return verdict::no;
  std::ranges::sort(rows);
  const auto overlap = [](const auto& below, const auto& above) {
    return above.first < below.second;
  };
  if (counted) {
    return std::ranges::adjacent_find(rows, overlap) != rows.end() && has_signs ? verdict::yes
                                                                                : verdict::no;
  }
  // "Start" and "end", or "low" and "high", are as often two things that were measured.
  return has_word(lower.name, {"lower"}) || (has_word(lower.name, {"left"}) && has_signs)
             ? verdict::yes
             : verdict::perhaps;
}

bool is_exposure(const table_column& column) {
  std::string name = text::folded(column.name);
  std::erase_if(name, [](char letter) { return letter == ' ' || letter == '_' || letter == '-'; });
  return is_one_of(name, {"exposure", "exposures", "sizefactor", "sizefactors", "personyears"}) &&
         std::ranges::none_of(column.numbers, [](double value) { return value <= 0; });
}

}  // namespace columns
}  // namespace kullback
