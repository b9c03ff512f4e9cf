#pragma once

#include <algorithm>
#include <initializer_list>
#include <string>
#include <string_view>

#include "host/text/text.hpp"

/// What the names of columns and rows say about them.
namespace kullback::text {

/// `words` are in lower case.
inline bool is_one_of(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::any_of(words.begin(), words.end(), [&](std::string_view word) {
    return std::equal(text.begin(), text.end(), word.begin(), word.end(),
                      [](char ours, char theirs) { return lower(ours) == theirs; });
  });
}

/// Whether a name such as "user_id", "userId" or "User ID" holds one of the words.
inline bool has_word(std::string_view name, std::initializer_list<std::string_view> words) {
  const auto is_small = [](char letter) { return letter >= 'a' && letter <= 'z'; };
  for (std::size_t start = 0, end = 0; end <= name.size(); ++end) {
    const bool in_word = end < name.size() && (is_small(lower(name[end])) || name[end] & 0x80);
    const bool new_word =
        in_word && end > 0 && lower(name[end]) != name[end] && is_small(name[end - 1]);
    if (in_word && !new_word) continue;
    if (is_one_of(name.substr(start, end - start), words)) return true;
    start = new_word ? end : end + 1;
  }
  return false;
}

enum class column_meaning {
  unknown,
  index,  ///< Unnamed, as pandas and R write it.
  row_name,
  outcome,
  count,
  weight,
  density,
  edge,
  lower_edge,
  upper_edge,
};

inline column_meaning meaning_of(std::string_view name) {
  using enum column_meaning;
  const std::string key = folded(name);
  if (is_one_of(key, {"", "unnamed: 0", "...1", "#", "index", "rownames"})) return index;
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
  if (is_one_of(key, {"edge", "edges", "breaks", "bin edge", "bin edges"})) return edge;

  std::string_view side = key;
  if (side.starts_with("bin ") || side.starts_with("class ") || side.starts_with("bucket "))
    side.remove_prefix(side.find(' ') + 1);
  if (side.ends_with(" edge") || side.ends_with(" bound") || side.ends_with(" limit"))
    side = side.substr(0, side.rfind(' '));
  if (is_one_of(side, {"lower", "low", "lo", "left", "from", "start", "min"})) return lower_edge;
  if (is_one_of(side, {"upper", "high", "hi", "right", "to", "end", "max", "le"}))
    return upper_edge;
  return unknown;
}

/// Whether it names what rows are often of, so that numbers under it may be identifiers.
inline bool names_a_key(std::string_view name) {
  return is_one_of(
      name, {"store", "shop", "site", "sample", "product", "sku", "item", "user", "customer", "doc",
             "month", "week", "day", "date", "hour", "host", "region", "country", "city"});
}

enum class total_word {
  no,
  perhaps,  ///< Such as "All" or "Average", which is often an ordinary label.
  yes,
};

inline bool says_average(std::string_view label) {
  return is_one_of(label,
                   {"average", "avg", "mean", "median", "mittelwert", "moyenne", "promedio"});
}

inline total_word says_total(std::string_view label) {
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
  return in_phrase || is_one_of(label, {"all", "sum", "overall"}) || says_average(label)
             ? total_word::perhaps
             : total_word::no;
}

/// Whether a cell says that its row's time is censored.
inline bool says_censored(std::string_view cell) {
  return has_word(cell,
                  {"censored", "cens", "suspended", "suspension", "alive", "survived", "running"});
}

}  // namespace kullback::text
