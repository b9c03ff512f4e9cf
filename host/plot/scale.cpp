#include "host/plot/scale.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace kullback::plot {
namespace {

constexpr double largest = std::numeric_limits<double>::max();

/// The least of 1, 2 or 5 times a power of ten that is no less than `step`.
double round_step(double step) {
  const double power = std::pow(10.0, std::floor(std::log10(step)));
  for (const double factor : {1, 2, 5}) {
    if (factor * power >= step * (1 - 1e-9)) return factor * power;
  }
  return 10 * power;
}

}  // namespace

scale::scale(double lower, double upper, bool logarithmic)
    : lower_(lower), upper_(upper), logarithmic_(logarithmic && lower > 0) {
  const double size = std::max(std::abs(lower), std::abs(upper));
  if (size < 1e-290) {
    *this = scale(0, 1);
  } else if (upper - lower <= 1e-14 * size) {
    lower_ = std::max(lower - size / 10, -largest);
    upper_ = std::min(upper + size / 10, largest);
  }
}

scale scale::spanning(std::span<const double> values) {
  std::vector<double> sorted;
  std::copy_if(values.begin(), values.end(), std::back_inserter(sorted),
               [](double value) { return std::isfinite(value); });
  if (sorted.empty()) return {0, 1};
  std::sort(sorted.begin(), sorted.end());
  const double least = sorted.front(), most = sorted.back();
  const double middle = sorted[(sorted.size() - 1) / 2];
  if (middle <= 0 || middle - least > 0.15 * (most - least) || most < 50 * least) {
    return {least, most};
  }
  // Values at or near zero would stretch the axis without end, so they go to its foot.
  const double foot = *std::upper_bound(sorted.begin(), sorted.end(), middle * 1e-9);
  return most < 50 * foot ? scale(least, most) : scale(foot, most, true);
}

scale scale::in_logarithms(double lower, double upper, bool with_zero) {
  if (!with_zero) return {lower, upper, true};
  scale shifted = scale(std::min(lower, -0.1), upper).whole();
  shifted.logarithmic_ = true;
  shifted.shift_ = 1;
  return shifted;
}

scale scale::padded(double share) const {
  scale wider = *this;
  if (lower_ != 0) wider.lower_ = value_at(-share);
  if (upper_ != 0) wider.upper_ = value_at(1 + share);
  return wider;
}

scale scale::whole() const {
  scale copy = *this;
  copy.least_step_ = 1;
  return copy;
}

double scale::position(double value) const {
  if (!(value > lower_)) return 0;
  if (value >= upper_) return 1;
  if (logarithmic_) {
    const double foot = std::log(lower_ + shift_);
    return (std::log(value + shift_) - foot) / (std::log(upper_ + shift_) - foot);
  }
  return (value / 2 - lower_ / 2) / (upper_ / 2 - lower_ / 2);  // Halves cannot overflow.
}

double scale::value_at(double position) const {
  if (!logarithmic_) return std::clamp(std::lerp(lower_, upper_, position), -largest, largest);
  return std::clamp(
             std::exp(std::lerp(std::log(lower_ + shift_), std::log(upper_ + shift_), position)),
             std::numeric_limits<double>::min(), largest) -
         shift_;
}

std::vector<tick> scale::decade_ticks(int count) const {
  const double least = shift_ > 0 ? 1 : lower_;
  const double decades = std::log10(upper_) - std::log10(least);
  const int stride = static_cast<int>(round_step(std::max(1.0, decades / count)));
  std::vector<tick> found;
  if (shift_ > 0) found.push_back({0, "0"});
  const int first = static_cast<int>(std::floor(std::log10(least) / stride)) * stride;
  for (int power = first; power <= std::log10(upper_) + 1e-9; power += stride) {
    for (const double factor : {1, 2, 5}) {
      const double value = factor * std::pow(10.0, power);
      if (factor != 1 && 3 * decades > count + 2) break;
      if (value >= least * (1 - 1e-9) && value / (1 + 1e-9) <= upper_) {
        found.push_back({value, fmt::format("{:.6g}", value)});
      }
    }
  }
  return found;
}

std::vector<tick> scale::ticks(int count) const {
  if (logarithmic_ && upper_ > 10 * (lower_ + shift_)) return decade_ticks(count);
  const double step = std::max(least_step_, round_step(upper_ / count - lower_ / count));
  const double size = std::max(std::abs(lower_), std::abs(upper_));
  const int digits = std::max(6, static_cast<int>(std::ceil(std::log10(size / step))) + 1);
  const double first = std::ceil(lower_ / step - 1e-9);
  std::vector<tick> found;
  for (int index = 0; index <= count && first + index <= upper_ / step + 1e-9; ++index) {
    const double value = (first + index) * step;
    found.push_back({value, fmt::format("{:.{}g}", value, digits)});
  }
  return found;
}

}  // namespace kullback::plot
