#include "host/engine/drift/dates.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <ctime>

#include "host/text/numbers.hpp"

namespace kullback::dates {
namespace {

namespace chrono = std::chrono;
constexpr double hour = 3600, day = 24 * hour;

double seconds_of(chrono::year_month_day date) {
  return static_cast<double>(chrono::sys_days(date).time_since_epoch().count()) * day;
}

/// Beyond the calendar's range, its end.
chrono::year_month_day date_of(double seconds) {
  const double days = std::clamp(std::floor(seconds / day), -1e7, 1e7);
  return chrono::sys_days(chrono::days(static_cast<int>(days)));
}

/// The time of day that follows a date. A zone is passed over.
std::optional<double> parse_time(const char* at) {
  if (*at == '\0') return 0;
  if (*at != ' ' && *at != 'T') return {};
  for (const char* format : {"%I:%M:%S %p", "%I:%M %p", "%H:%M:%S", "%H:%M"}) {
    if (format[1] == 'I' && text::leading_digits(at + 1) > 0 &&
        !std::string_view(at).ends_with('M'))
      continue;
    std::tm parts{};
    const char* end = strptime(at + 1, format, &parts);
    if (end == nullptr) continue;
    std::string_view rest = end;
    double fraction = 0;
    if (rest.starts_with('.')) {
      const std::size_t length = 1 + text::leading_digits(rest.substr(1));
      fraction = text::parse_plain(rest.substr(0, length), '.').value_or(0);
      rest.remove_prefix(length);
    }
    text::take_prefix(rest, {" "});
    text::take_prefix(rest, {"Z", "UTC", "GMT"});
    if (rest.find_first_not_of("+-:0123456789") != rest.npos) return {};
    return parts.tm_hour * hour + parts.tm_min * 60 + parts.tm_sec + fraction;
  }
  return {};
}

std::optional<double> parse(const std::string& text, std::initializer_list<const char*> formats) {
  for (const char* format : formats) {
    std::tm parts{};
    const char* end = strptime(text.c_str(), format, &parts);
    // A shorter one is more likely a version or a score.
    if (end == nullptr || end - text.c_str() < (format[2] == '/' ? 6 : 8)) continue;
    int year = parts.tm_year + 1900;
    if (year < 100 && format[1] != 'Y') year += year < 69 ? 2000 : 1900;
    const auto date = chrono::year(year) / (parts.tm_mon + 1) / parts.tm_mday;
    const auto time = parse_time(end);
    // Of a year that comes first, four digits tell it from a day.
    if (time && date.ok() && (format[1] != 'Y' || text::leading_digits(text) == 4))
      return seconds_of(date) + *time;
  }
  return {};
}

}  // namespace

date_texts::date_texts(std::span<const std::string> texts) {
  bool days_fit = true, months_fit = true;
  for (std::size_t at = 0; at < texts.size() && !stranger; ++at) {
    const std::string& text = texts[at];
    std::optional<double> by_day =
        text.empty() ? NAN
                     : parse(text, {"%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d %b %Y",
                                    "%d-%b-%Y", "%b %d, %Y", "%b %d %Y"});
    const std::optional<double> by_month = by_day ? by_day : parse(text, {"%m/%d/%Y", "%m-%d-%Y"});
    if (!by_day) by_day = parse(text, {"%d/%m/%Y", "%d-%m-%Y"});
    days_fit = days_fit && by_day;
    months_fit = months_fit && by_month;
    if (days_fit) day_first.push_back(*by_day);
    if (months_fit) month_first.push_back(*by_month);
    if (!days_fit && !months_fit) stranger = at;
  }
  if (!days_fit) day_first.clear();
  if (!months_fit) month_first.clear();
}

std::optional<bool> date_texts::settled() const {
  if (day_first.empty() == month_first.empty()) return {};
  return month_first.empty();
}

std::optional<std::size_t> date_texts::ambiguous() const {
  for (std::size_t at = 0; at < std::min(day_first.size(), month_first.size()); ++at) {
    if (std::abs(day_first[at] - month_first[at]) > 0) return at;
  }
  return {};
}

std::string label(double seconds, bool with_time) {
  if (!std::isfinite(seconds)) return fmt::format("{}", seconds);
  const chrono::year_month_day date = date_of(seconds);
  const std::string days =
      fmt::format("{:04}-{:02}-{:02}", static_cast<int>(date.year()),
                  static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()));
  const auto time = static_cast<int>(std::clamp(seconds - seconds_of(date), 0., day - 1));
  return with_time
             ? fmt::format("{} {:02}:{:02}:{:02}", days, time / 3600, time / 60 % 60, time % 60)
             : days;
}

double start_of(period length, double seconds) {
  const auto floored = [&](double unit, double origin) {
    return std::floor((seconds - origin) / unit) * unit + origin;
  };
  if (length == period::hour) return floored(hour, 0);
  if (length == period::day) return floored(day, 0);
  if (length == period::week) return floored(7 * day, 4 * day);  // 1970 began on a Thursday.
  const chrono::year_month_day date = date_of(seconds);
  const unsigned months = length == period::month ? 1 : length == period::quarter ? 3 : 12;
  const unsigned first = (static_cast<unsigned>(date.month()) - 1) / months * months + 1;
  return seconds_of(date.year() / chrono::month(first) / 1);
}

std::string label(period length, double start) {
  std::string whole = label(start, length == period::hour);
  const auto without = [&](std::size_t letters) { return whole.substr(0, whole.size() - letters); };
  if (length == period::hour || length == period::month) return without(3);
  if (length == period::year) return without(6);
  if (length != period::quarter) return whole;
  return fmt::format("{}-Q{}", without(6), (static_cast<unsigned>(date_of(start).month()) + 2) / 3);
}

}  // namespace kullback::dates
