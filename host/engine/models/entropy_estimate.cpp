#include "host/engine/models/entropy_estimate.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "kernels/cpu/threads.hpp"
#include "kernels/math/saddle_point.hpp"

namespace kullback {
namespace {

/// How far a value's cell reaches below and above it: halfway to each neighbour, and at an end as
/// far outwards as inwards.
std::pair<double, double> reach_of(std::span<const double> values, std::size_t i) {
  const std::size_t below = std::max<std::size_t>(i, 1), above = std::min(i + 1, values.size() - 1);
  return {(values[below] - values[below - 1]) / 2, (values[above] - values[above - 1]) / 2};
}

/// Walks the sorted sample with its ties spread out. A position is a value and a shift from it, so
/// that spacings keep their digits at any offset.
class spread_walk {
 public:
  explicit spread_walk(const tabulation& sample) : sample_(sample) { enter(); }

  void advance() {
    if (++copy_ < ties_) return;
    ++index_;
    enter();
  }
  double operator-(const spread_walk& other) const {
    return (sample_.values[index_] - sample_.values[other.index_]) + (shift() - other.shift());
  }

 private:
  void enter() {
    copy_ = step_ = start_ = 0;
    ties_ = sample_.counts[index_];
    if (ties_ == 1) return;
    const auto [below, above] = reach_of(sample_.values, index_);
    step_ = (below + above) / ties_;
    start_ = step_ / 2 - below;
  }
  double shift() const { return start_ + copy_ * step_; }

  const tabulation& sample_;
  std::size_t index_ = 0;
  double ties_ = 0, copy_ = 0, start_ = 0, step_ = 0;
};

/// spacing(lo, hi) is called with indices that never fall.
template <class Spacing>
double from_spacings(std::int64_t n, Spacing spacing) {
  const std::int64_t m = std::llround(std::cbrt(static_cast<double>(n)));
  // One logarithm serves many spacings while their product stays within range.
  double product = 1;
  long double sum = 0;
  for (std::int64_t i = 0; i < n; ++i) {
    cpu::allow_cancelling(i);
    const double next = spacing(std::max<std::int64_t>(i - m, 0), std::min(i + m, n - 1));
    if (const double grown = product * next; grown > 1e-300 && grown < 1e300) {
      product = grown;
    } else {
      sum += std::log(std::exchange(product, next));
    }
  }
  // Windows span 2 m steps, except the m at each end.
  sum -= static_cast<double>(n - 2 * m) * math::digamma(static_cast<double>(2 * m));
  for (std::int64_t steps = m; steps < 2 * m; ++steps)
    sum -= 2 * math::digamma(static_cast<double>(steps));
  return static_cast<double>((sum + std::log(product)) / n) +
         math::digamma(static_cast<double>(n + 1));
}

double from_spacings(const tabulation& sample, std::int64_t n) {
  const std::span<const double> x = sample.values;
  if (n == std::ssize(x))
    return from_spacings(n, [&](std::int64_t lo, std::int64_t hi) { return x[hi] - x[lo]; });
  spread_walk low(sample), high(sample);
  std::int64_t low_at = 0, high_at = 0;
  return from_spacings(n, [&](std::int64_t lo, std::int64_t hi) {
    for (; low_at < lo; ++low_at) low.advance();
    for (; high_at < hi; ++high_at) high.advance();
    return high - low;
  });
}

}  // namespace

double estimate_entropy(const tabulation& sample, double total, bool whole_counts) {
  const bool can_walk =
      whole_counts && total <= std::max(1e8, 100. * static_cast<double>(sample.values.size()));
  if (can_walk) return from_spacings(sample, static_cast<std::int64_t>(total));

  // The limit of the same estimate as ties multiply: each value's share, spread over its cell.
  double entropy = 0;
  for (std::size_t i = 0; i < sample.values.size(); ++i) {
    const auto [below, above] = reach_of(sample.values, i);
    entropy += sample.counts[i] / total *
               (std::log(below + above) + std::log(total) - std::log(sample.counts[i]));
  }
  return entropy;
}

}  // namespace kullback
