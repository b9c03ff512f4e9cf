#include "host/engine/models/moments.hpp"

#include <cmath>

namespace kullback {

family::origin origin_at(double x) {
  if (!(x > 0) || std::isinf(x)) return {};
  const long double exact = std::log(static_cast<long double>(x));
  const auto rounded = static_cast<double>(exact);
  return {x, rounded, static_cast<double>(exact - rounded)};
}

family::moments moments_of(std::span<const point> points, family::origin from) {
  family::moments result{.origin = from, .share = 0};
  if (points.empty()) return result;
  result.least = points.front().at.x;
  result.greatest = points.back().at.x;
  const bool has_logs = result.least > 0;

  // Sums about a value within the data, in long double, keep their digits and cannot overflow.
  const double pivot = points[points.size() / 2].at.x;
  long double total = 0, offset = 0, log_mean = 0;
  for (const point& seen : points) {
    total += seen.weight;
    offset += seen.weight * (static_cast<long double>(seen.at.x) - pivot);
    if (has_logs) log_mean += static_cast<long double>(seen.weight) * seen.at.log_x;
  }
  offset /= total;
  result.share = static_cast<double>(total);
  result.mean = static_cast<double>(pivot + offset);
  // Beside a distant pivot, what is left of a tiny mean is rounding, so take it again.
  long double residual = 0, variance = 0, log_variance = 0;
  result.log_mean = static_cast<double>(log_mean / total);
  double quartiles[3] = {}, below = 0;
  int found = 0;
  for (const point& seen : points) {
    const long double distance = static_cast<long double>(seen.at.x) - result.mean;
    residual += seen.weight * distance;
    variance += seen.weight * distance * distance;
    if (has_logs)
      log_variance +=
          seen.weight * (seen.at.log_x - result.log_mean) * (seen.at.log_x - result.log_mean);
    below += seen.weight;
    while (found < 3 && below >= result.share * (found + 1) / 4) quartiles[found++] = seen.at.x;
  }
  residual /= total;
  const auto refined = static_cast<double>(result.mean + residual);
  result.mean_residual =
      static_cast<double>(result.mean - static_cast<long double>(refined) + residual);
  result.mean = refined;
  result.deviation =
      static_cast<double>(std::sqrt(std::max(variance / total - residual * residual, 0.L)));
  result.median = quartiles[1];
  result.half_quartile_range = (quartiles[2] - quartiles[0]) / 2;
  result.zeros = result.least == 0 ? points.front().weight / result.share : 0;
  if (has_logs) {
    result.log_deviation = static_cast<double>(std::sqrt(log_variance / total));
    result.log_greatest = points.back().at.log_x;
    result.log_gap =
        from.place(result.mean).log_x - result.log_mean + result.mean_residual / result.mean;
  }
  return result;
}

}  // namespace kullback
