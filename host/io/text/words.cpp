#include "host/io/text/words.hpp"

#include <algorithm>

namespace kullback::io {
using text::lower;

bool is_one_of(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::any_of(words.begin(), words.end(), [&](std::string_view word) {
    return std::equal(text.begin(), text.end(), word.begin(), word.end(),
                      [](char ours, char theirs) { return lower(ours) == theirs; });
  });
}

column_meaning meaning_of(std::string_view name) {
  using enum column_meaning;
  const std::string key = folded(name);
  if (is_one_of(key, {"", "unnamed: 0", "...1", "#", "index"})) return index;
  if (is_one_of(key, {"id", "name", "row", "group", "key", "year"}) || key.ends_with(" id")) {
    return row_name;
  }
  if (is_one_of(key, {"value", "values", "outcome", "outcomes", "label", "category", "bin"})) {
    return outcome;
  }
  if (is_one_of(key, {"count", "counts", "count(*)", "cnt", "n", "freq", "frequency"}))
    return count;
  if (is_one_of(key, {"weight", "weights", "probability", "prob", "proportion", "share"})) {
    return weight;
  }
  if (is_one_of(key, {"density", "pdf"})) return density;
  if (is_one_of(key, {"edge", "edges", "breaks"})) return edge;

  std::string_view side = key;
  if (side.starts_with("bin ")) side.remove_prefix(4);
  if (side.ends_with(" edge") || side.ends_with(" bound")) side = side.substr(0, side.rfind(' '));
  if (is_one_of(side, {"lower", "low", "lo", "left", "from", "start", "min"})) return lower_edge;
  if (is_one_of(side, {"upper", "high", "hi", "right", "to", "end", "max"})) return upper_edge;
  return unknown;
}

total_word says_total(std::string_view label) {
  // This is asked of every label in a file, and its ends rule out many.
  if (label.ends_with(':')) label.remove_suffix(1);
  const bool is_possible =
      label.size() >= 3 && (lower(label.back()) >= 'e' || lower(label.front()) == 't');
  if (!is_possible) return total_word::no;
  if (is_one_of(label,
                {"total", "totals", "grand total", "subtotal", "gesamt", "summe", "totale"})) {
    return total_word::yes;
  }
  const bool in_phrase =
      label.size() > 6 && (is_one_of(label.substr(0, 6), {"total "}) ||
                           is_one_of(label.substr(label.size() - 6), {" total"}));
  return in_phrase || is_one_of(label, {"all", "sum", "overall"}) ? total_word::perhaps
                                                                  : total_word::no;
}

}  // namespace kullback::io
