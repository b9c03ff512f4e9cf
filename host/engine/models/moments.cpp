#include "host/engine/models/moments.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/cpu/threads.hpp"
#include "kernels/math/saddle_point.hpp"

namespace kullback {
namespace {

struct triple {
  double a, b, c;
};

/// Short runs in double and their totals in long double: as quick as one, as accurate as the other.
template <class Terms>
triple weighted_sums(std::span<const point> points, Terms terms) {
  constexpr std::size_t run = 32;
  long double a = 0, b = 0, c = 0;
  for (std::size_t first = 0; first < points.size(); first += run) {
    cpu::allow_cancelling(first + run - 1);
    triple part{};
    for (const point& seen : points.subspan(first, std::min(run, points.size() - first))) {
      const triple term = terms(seen);
      part = {part.a + seen.weight * term.a, part.b + seen.weight * term.b,
              part.c + seen.weight * term.c};
    }
    a += part.a;
    b += part.b;
    c += part.c;
  }
  return {static_cast<double>(a), static_cast<double>(b), static_cast<double>(c)};
}

}  // namespace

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
  const auto log_of = [&](const point& seen) { return has_logs ? seen.at.log_x : 0; };

  const auto [total, sum, log_sum] = weighted_sums(points, [&](const point& seen) {
    return triple{1, seen.at.x, log_of(seen)};
  });
  result.share = total;
  result.log_mean = log_sum / total;
  // A second pass about the rough mean recovers its last digits, in a unit that cannot overflow.
  const double rough = sum / total;
  const double unit =
                   std::exp2(std::clamp(std::logb(result.greatest - result.least), -1000., 1000.)),
               inverse = 1 / unit;
  const auto [drift, square, log_square] = weighted_sums(points, [&](const point& seen) {
    const double distance = (seen.at.x - rough) * inverse,
                 log_distance = log_of(seen) - result.log_mean;
    return triple{distance, distance * distance, log_distance * log_distance};
  });
  const double residual = drift / total;
  result.mean = rough + residual * unit;
  result.mean_residual = rough - result.mean + residual * unit;
  result.deviation = unit * std::sqrt(std::max(square / total - residual * residual, 0.));
  if (points.size() == 1) {
    result.mean = result.least;
    result.mean_residual = result.deviation = 0;
  }

  double quartiles[3] = {}, below = 0;
  auto next = points.begin();
  for (int i = 0; i < 3; ++i) {
    for (const double wanted = total * (i + 1) / 4;
         next + 1 != points.end() && below + next->weight < wanted; ++next)
      below += next->weight;
    quartiles[i] = next->at.x;
  }
  result.median = quartiles[1];
  result.half_quartile_range = (quartiles[2] - quartiles[0]) / 2;
  result.zeros = result.least == 0 ? points.front().weight / total : 0;
  if (has_logs) {
    result.log_deviation = std::sqrt(log_square / total);
    result.log_greatest = points.back().at.log_x;
    result.log_gap =
        from.place(result.mean).log_x - result.log_mean + result.mean_residual / result.mean;
  }
  // For tight data that difference cancels, so sum terms that cannot.
  if (has_logs && result.log_deviation < 1e-3) {
    const auto gap = [&](const point& seen) {
      return triple{
          math::deviance(1., seen.at.x / result.mean, (result.mean - seen.at.x) / result.mean), 0,
          0};
    };
    result.log_gap = weighted_sums(points, gap).a / total;
  }
  return result;
}

}  // namespace kullback
