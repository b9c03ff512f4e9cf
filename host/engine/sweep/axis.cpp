#include "host/engine/sweep/axis.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>

#include "host/engine/fail.hpp"

namespace kullback {
namespace {

constexpr std::int64_t most_values = std::int64_t{1} << 40;
constexpr double exact_integers = 0x1p53;

/// The least power of ten that makes every value a whole number that a double holds exactly.
std::optional<double> decimal_scale(std::initializer_list<double> values) {
  for (double scale = 1; scale <= 1e22; scale *= 10) {
    bool whole = true;
    for (const double value : values) {
      if (std::abs(value) * scale > exact_integers / 2) return {};
      whole &= std::round(value * scale) / scale == value;
    }
    if (whole) return scale;
  }
  return {};
}

void check_range(std::string_view name, double first, double last, double count) {
  if (!std::isfinite(last - first))
    fail("the grid of {} needs finite ends, not {} and {}", name, first, last);
  if (!(count >= 1))
    fail("the grid of {} is empty: it has no value from {} to {}", name, first, last);
  if (count > most_values)
    fail("the grid of {} has {:.3g} values, and the limit is 2^40", name, count);
}

/// Rounding would put such values out of order, or beyond the range's end.
[[noreturn]] void refuse_too_fine(std::string_view name, double first, double last,
                                  std::int64_t count) {
  fail("the grid of {} is too fine: doubles cannot hold {} evenly spaced values from {} to {}",
       name, count, first, last);
}

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

std::vector<double> numbers(std::string_view name, std::string_view text, char separator) {
  std::vector<double> values;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find(separator, start), text.size());
    const std::string_view field = trimmed(text.substr(start, end - start));
    const auto [stop, error] =
        std::from_chars(field.data(), field.data() + field.size(), values.emplace_back());
    if (error != std::errc() || stop != field.data() + field.size())
      fail("the grid of {} has '{}' where a number should be", name, field);
    start = end + 1;
  }
  return values;
}

}  // namespace

axis::axis(std::string name) : name_(std::move(name)) {}

axis::axis(std::string name, std::vector<double> values)
    : name_(std::move(name)), size_(std::ssize(values)), table_(std::move(values)) {
  if (size_ == 0) fail("the grid of {} is empty", name_);
}

axis axis::borrowed(std::string name, std::span<const double> values, int device) {
  if (values.empty()) fail("the grid of {} is empty", name);
  axis result(std::move(name));
  result.size_ = std::ssize(values);
  result.borrowed_ = values;
  result.device_ = device;
  return result;
}

axis axis::stepped(std::string name, double first, double last, double step) {
  if (step == 0 || !std::isfinite(step))
    fail("the grid of {} needs a finite step that is not zero, not {}", name, step);
  axis result(std::move(name));
  result.first_ = first;
  result.step_ = step;
  // Counting in whole decimal units gives 10.7, where adding tenths gives 10.700000000000001.
  double steps = std::floor((last - first) / step * (1 + 1e-14));
  const std::optional<double> scale = decimal_scale({first, last, step});
  if (scale) {
    result.divisor_ = *scale;
    result.first_ = std::round(first * *scale);
    result.step_ = std::round(step * *scale);
    steps = std::floor((std::round(last * *scale) - result.first_) / result.step_);
  }
  // The quotient's sign is lost if it underflows.
  const bool backwards = step > 0 ? last < first : last > first;
  check_range(result.name_, first, last, backwards ? 0 : steps + 1);
  result.size_ = static_cast<std::int64_t>(steps) + 1;
  const double reached = (result.first_ + steps * result.step_) / result.divisor_;
  result.last_ = step > 0 ? std::min(reached, last) : std::max(reached, last);
  return result;
}

axis axis::linear(std::string name, double first, double last, std::int64_t count) {
  check_range(name, first, last, static_cast<double>(count));
  if (count == 1) return {std::move(name), {first}};
  axis result(std::move(name));
  const auto steps = static_cast<double>(count - 1);
  result.size_ = count;
  result.first_ = first;
  result.step_ = (last - first) / steps;
  if (first != last && !std::isnormal(result.step_))
    refuse_too_fine(result.name_, first, last, count);
  result.last_ = last;
  const std::optional<double> scale = decimal_scale({first, last});
  if (scale &&
      std::max({std::abs(first), std::abs(last), 1.}) * *scale * steps < exact_integers / 2) {
    result.divisor_ = *scale * steps;
    result.first_ = std::round(first * *scale) * steps;
    result.step_ = std::round(last * *scale) - std::round(first * *scale);
  }
  return result;
}

axis axis::logarithmic(std::string name, double first, double last, std::int64_t count) {
  check_range(name, first, last, static_cast<double>(count));
  if (!(first > 0 && last > 0 && std::isnormal(last / first))) {
    fail("the logarithmic grid of {} needs positive ends whose ratio is finite, not {} and {}",
         name, first, last);
  }
  if (count == 1) return {std::move(name), {first}};
  axis result(std::move(name));
  result.size_ = count;
  result.last_ = last;
  const long double log_step = std::log(static_cast<long double>(last) / first) / (count - 1);
  if (first != last && (std::abs(log_step) < 0x1p-50 || !std::isnormal(std::min(first, last))))
    refuse_too_fine(result.name_, first, last, count);
  // Up to twice the fine table is stored whole, so that a table's size tells the two forms apart.
  const std::int64_t stored = count <= 2 * axis_view::fine ? count : axis_view::fine;
  for (std::int64_t i = 0; i < stored; ++i)
    result.table_.push_back(i == count - 1 ? last
                                           : static_cast<double>(first * std::exp(log_step * i)));
  for (std::int64_t i = 0; stored < count && i < count; i += axis_view::fine)
    result.table_.push_back(static_cast<double>(std::exp(log_step * i)));
  return result;
}

axis axis::parse(std::string_view text) {
  const auto refuse = [&]() {
    fail(
        "cannot read the grid '{}': write NAME=FIRST:LAST:STEP, NAME=FIRST:LAST/COUNT, "
        "NAME=FIRST:LAST/COUNTlog or NAME=A,B,C",
        text);
  };
  const std::size_t equals = text.find('=');
  std::string name(trimmed(text.substr(0, equals)));
  if (equals == std::string_view::npos || name.empty()) refuse();
  const std::string_view body = trimmed(text.substr(equals + 1));
  if (body.empty()) fail("the grid of {} is empty", name);
  if (body.find(':') == std::string_view::npos) return {name, numbers(name, body, ',')};

  const std::size_t slash = body.find('/');
  const std::vector<double> ends = numbers(name, body.substr(0, slash), ':');
  if (ends.size() != (slash == std::string_view::npos ? 3 : 2)) refuse();
  if (slash == std::string_view::npos) return stepped(name, ends[0], ends[1], ends[2]);

  std::string_view count_text = body.substr(slash + 1);
  const bool by_ratio = count_text.ends_with("log");
  if (by_ratio) count_text.remove_suffix(3);
  const std::vector<double> count = numbers(name, count_text, '/');
  if (count.size() != 1 || count[0] != std::floor(count[0])) refuse();
  check_range(name, ends[0], ends[1], count[0]);
  return (by_ratio ? logarithmic : linear)(name, ends[0], ends[1],
                                           static_cast<std::int64_t>(count[0]));
}

double axis::operator[](std::int64_t index) const {
  if (device_ != host_memory)
    fail("the grid of {} is on cuda:{}, where the host cannot read it", name_, device_);
  return view_of(*this)[index];
}

axis_view view_of(const axis& axis) {
  const std::span<const double> table = axis.borrowed_.empty() ? axis.table_ : axis.borrowed_;
  return {table.data(), std::ssize(table), axis.size_, axis.first_,
          axis.step_,   axis.divisor_,     axis.last_};
}

}  // namespace kullback
