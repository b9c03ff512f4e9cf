#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kullback::io {

struct line_range {
  std::int64_t first, last;
};

/// What to do with a row or column that may hold totals.
enum class totals_rule { check, keep, drop };

/// How a text table is spelled. What is left unset is worked out from the file.
struct text_options {
  std::optional<char> delimiter = {};  ///< A space stands for any run of spaces and tabs.
  std::optional<char> decimal = {};
  std::optional<bool> header = {};
  std::string encoding = {};  ///< A name that iconv knows.
  std::vector<line_range> skipped_lines = {};
  bool skip_missing = false;
  bool missing_zero = false;  ///< A missing count or weight is 0.
  totals_rule totals = totals_rule::check;
};

/// What the columns mean. Each is given by name, or by number from 1.
struct layout_options {
  std::string column = {}, counts = {}, weights = {}, density = {}, by = {}, names = {};
  std::vector<std::string> edges = {};  ///< One column of edges, or the lower and the upper.
  std::vector<std::string> ignored = {};
  bool rows = false;       ///< Each row is a histogram.
  bool transpose = false;  ///< Each column is.
  /// A column of marks, perhaps as COLUMN=MARK; the lower and the upper limits; or "none".
  std::vector<std::string> censored = {};
  bool left_censored = false;  ///< The side of what that column marks.
  std::string exposure = {};   ///< With `rows`, the name of a row.
  std::optional<bool> cumulative = {};

  bool names_columns() const {
    return !(column.empty() && counts.empty() && weights.empty() && density.empty() && by.empty() &&
             edges.empty() && (censored.empty() || censored[0] == "none"));
  }
};

/// What a message can ask the user to set.
enum class option {
  column,
  counts,
  weights,
  density,
  edges,
  by,
  rows,
  names,
  bins,
  by_position,
  common_rows,
  delimiter,
  decimal,
  header,
  no_header,
  skip_lines,
  skip_missing,
  totals,
  missing_zero,
  transpose,
  ignore,
  cumulative,
  censored,
  left_censored,
  exposure,
  encoding,
};

struct read_options {
  /// How the front end's users write an option, with this value unless it is empty.
  std::function<std::string(option, std::string_view)> spelling;
  text_options text = {};
  layout_options layout = {};
  /// Told of each choice that the reader made for the user.
  std::function<void(const std::string&)> note = [](const std::string&) {};
  /// Told now and then what share of a file has been read.
  std::function<void(double)> progress = [](double) {};

  std::string spell(option which, std::string_view value = {}) const {
    return spelling(which, value);
  }
};

}  // namespace kullback::io
