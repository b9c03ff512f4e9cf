#pragma once

#include <array>

#include "host/engine/histograms/samples.hpp"
#include "host/text/text.hpp"

namespace kullback {

inline constexpr std::string_view missing_label = "(missing)";

inline std::string in_quotes(std::string_view text) {
  return "'" + text::printable(text, 48) + "'";
}

/// A column of one table, in the kind that it is compared as.
struct column_side {
  /// Throws `invalid_input` if the values are not in host memory, or do not fit the labels.
  explicit column_side(const data_column& column);
  column_side(column_side&&) = default;  // A copy would point into this one's `converted`.
  column_side& operator=(column_side&&) = default;

  const data_column* given;
  sample values;
  column_kind kind;
  bool is_empty = true;                 ///< Every value is missing, so it can be of any kind.
  std::vector<std::int64_t> uses = {};  ///< Of each label.
  std::vector<double> converted = {};
};

/// The current table's column, and the reference's.
using column_pair = std::array<column_side, 2>;

/// Gives an empty side the other's kind, and both the lesser precision. Returns whether their kinds
/// then agree.
bool reconcile(column_pair& pair);

struct date_problem {
  std::string words;
  bool is_ambiguous;  ///< Otherwise the text is not a date at all.
};

/// Makes dates of every side that holds text, or else of none and says why.
std::optional<date_problem> read_dates(std::span<column_side> sides, std::optional<bool> day_first);

/// Such as "numbers", with any remark.
std::string describe_kind(const column_side& side);

/// What comparing the column could not tell anything about, as with an identifier; or nothing.
std::string reason_to_skip(const column_pair& pair);

/// A number, boolean or date as a label shows it.
std::string label_of(double value, const column_side& side, bool with_time);
bool any_has_time(std::span<const double> seconds);

}  // namespace kullback
