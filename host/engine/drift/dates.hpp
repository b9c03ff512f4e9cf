#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

/// Dates and times as seconds since 1970, on the clock that they were written by.
namespace kullback::dates {

/// Texts that are all dates, or empty.
struct date_texts {
  std::vector<double> day_first, month_first;  ///< Either is empty if some text rules it out.
  std::optional<std::size_t> stranger = {};    ///< The text that ruled out both.

  explicit date_texts(std::span<const std::string> texts);
  /// Whether the day comes first, if these texts show it.
  std::optional<bool> settled() const;
  /// The first text that could be two dates.
  std::optional<std::size_t> ambiguous() const;
};

/// Such as 2024-06-03, or with `with_time` 2024-06-03 14:30:00.
std::string label(double seconds, bool with_time);

enum class period { hour, day, week, month, quarter, year };
inline constexpr std::string_view period_names[] = {"hour",  "day",     "week",
                                                    "month", "quarter", "year"};

/// Weeks start on Monday.
double start_of(period length, double seconds);
/// Such as 2024-06 or 2024-Q2. A week goes by its first day.
std::string label(period length, double start);

}  // namespace kullback::dates
