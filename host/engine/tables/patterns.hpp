#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <span>
#include <vector>

/// Patterns in a column of numbers.
namespace kullback::patterns {

using numbers = std::span<const double>;

inline double sum(numbers values) { return std::accumulate(values.begin(), values.end(), 0.0); }

inline bool all_within(numbers values, double least, double greatest) {
  return std::all_of(values.begin(), values.end(),
                     [&](double value) { return value >= least && value <= greatest; });
}

/// The place of the last digit that any of them shows, such as 1 or 0.01.
inline double last_digit(numbers values) {
  double scale = 1;
  for (const double value : values) {
    while (scale < 1e9 && std::abs(value * scale - std::round(value * scale)) > 1e-6) scale *= 10;
  }
  return 1 / scale;
}

inline bool are_whole(numbers values) {
  return std::all_of(values.begin(), values.end(),
                     [](double value) { return value >= 0 && value == std::floor(value); });
}

inline bool rise(numbers values) {
  return std::adjacent_find(values.begin(), values.end(), std::not_fn(std::less())) == values.end();
}

template <class T>
std::vector<T> levels(std::vector<T> values) {
  std::erase_if(values, [](const T& value) { return std::not_equal_to()(value, value); });
  std::sort(values.begin(), values.end());
  values.erase(std::unique(values.begin(), values.end()), values.end());
  return values;
}

template <class T>
bool are_distinct(const std::vector<T>& values) {
  return levels(values).size() == values.size();
}

/// The step by which they rise, or 0 if there is no one step.
inline double even_step(numbers values) {
  if (values.size() < 2) return 0;
  const double step = (values.back() - values.front()) / static_cast<double>(values.size() - 1);
  const auto uneven = [&](double before, double after) {
    return !(std::abs(after - before - step) < 0.01 * step);
  };
  return std::adjacent_find(values.begin(), values.end(), uneven) == values.end() ? step : 0;
}

}  // namespace kullback::patterns
