#pragma once

#include "kernels/math/compensated.hpp"
#include "kernels/math/saddle_point.hpp"
#include "kernels/models/jobs.hpp"

// The differential entropy of continuous observations, in nats, from the spacings of their sorted
// values. docs/sweeps.md gives the definition.

namespace kullback {

/// How far a value's cell reaches below and above it: halfway to each neighbour, and at an end as
/// far outwards as inwards.
KULLBACK_HD range reach_of(const tally& sample, std::int64_t i) {
  const std::int64_t below = math::max<std::int64_t>(i, 1),
                     above = math::min(i + 1, sample.size - 1);
  const double* x = sample.values;
  return {(x[below] - x[below - 1]) / 2, (x[above] - x[above - 1]) / 2};
}

/// Walks the sorted sample with its ties spread out, and stops at its ends. A position is a value
/// and a shift from it, so that spacings keep their digits at any offset.
class spread_walk {
 public:
  /// Starts `offset` observations from the first copy of the value at `index`.
  KULLBACK_HD spread_walk(const tally& sample, std::int64_t index, double offset)
      : sample_(sample) {
    while (offset < 0 && index > 0) offset += sample.counts[--index];
    while (index + 1 < sample.size && offset >= sample.counts[index])
      offset -= sample.counts[index++];
    enter(index);
    copy_ = offset;
  }

  /// Steps that stay within the present value.
  KULLBACK_HD double ties_left() const { return ties_ - 1 - copy_; }
  KULLBACK_HD bool shares_value_with(const spread_walk& other) const {
    return index_ == other.index_ && copy_ >= 0;
  }
  KULLBACK_HD void advance(double steps) {
    copy_ += steps;
    if (copy_ >= ties_ && index_ + 1 < sample_.size) enter(index_ + 1);
  }
  KULLBACK_HD double operator-(const spread_walk& other) const {
    return (sample_.values[index_] - sample_.values[other.index_]) + (shift() - other.shift());
  }

 private:
  KULLBACK_HD void enter(std::int64_t index) {
    index_ = index;
    copy_ = step_ = start_ = 0;
    ties_ = sample_.counts[index];
    if (ties_ == 1) return;
    const auto [below, above] = reach_of(sample_, index);
    step_ = (below + above) / ties_;
    start_ = step_ / 2 - below;
  }
  KULLBACK_HD double shift() const {
    return start_ + math::min(math::max(copy_, 0.), ties_ - 1) * step_;
  }

  const tally& sample_;
  std::int64_t index_ = 0;
  double ties_ = 0, copy_ = 0, start_ = 0, step_ = 0;
};

/// A sum of logarithms. One serves many factors while their product stays within range.
class log_product {
 public:
  KULLBACK_HD void multiply(double factor, double times = 1) {
    if (const double grown = product_ * factor; times == 1 && grown > 1e-300 && grown < 1e300) {
      product_ = grown;
    } else {
      sum_ += math::log(product_) + times * math::log(factor);
      product_ = 1;
    }
  }
  KULLBACK_HD double log() const { return sum_.value() + math::log(product_); }

 private:
  double product_ = 1;
  math::compensated sum_;
};

/// How many observations a spacing reaches to either side, or 0 for the estimate's limit as ties
/// multiply: each value's share, spread over its cell.
KULLBACK_HD std::int64_t spacing_reach(const tally& sample) {
  const bool countable =
      sample.whole_counts && sample.total <= math::max(1e8, 100. * double(sample.size));
  return countable ? std::llround(std::cbrt(sample.total)) : 0;
}

/// The part of the estimate that comes from the values from `first` up to `end`.
KULLBACK_SHARED double entropy_part(const tally& sample, std::int64_t first, std::int64_t end) {
  const std::int64_t m = spacing_reach(sample), last = sample.size - 1;
  if (m == 0) {
    double entropy = 0;
    for (std::int64_t i = first; i < end; ++i) {
      const auto [below, above] = reach_of(sample, i);
      entropy += sample.counts[i] / sample.total *
                 (math::log(below + above) + math::log(sample.total) - math::log(sample.counts[i]));
    }
    return entropy;
  }

  log_product spacings;
  if (sample.total == double(sample.size)) {
    for (std::int64_t i = first; i < end; ++i) {
      spacings.multiply(sample.values[math::min(i + m, last)] -
                        sample.values[math::max<std::int64_t>(i - m, 0)]);
    }
    return spacings.log() / sample.total;
  }
  double left = 0;
  for (std::int64_t i = first; i < end; ++i) left += sample.counts[i];
  spread_walk low(sample, first, double(-m)), high(sample, first, double(m));
  while (left > 0) {
    // Within one value's ties every spacing is the same.
    const double times =
        low.shares_value_with(high) ? math::min(math::max(high.ties_left(), 1.), left) : 1;
    spacings.multiply(high - low, times);
    low.advance(times);
    high.advance(times);
    left -= times;
  }
  return spacings.log() / sample.total;
}

KULLBACK_HD std::int64_t runs_in(std::int64_t size) { return (size + run_size - 1) / run_size; }

/// The estimate, from the parts that `estimate_entropy` left in the runs.
KULLBACK_SHARED double entropy_from(const tally& sample, const run_sums* runs) {
  math::compensated sum;
  for (std::int64_t run = 0; run < runs_in(sample.size); ++run) sum += runs[run].entropy;
  const auto m = double(spacing_reach(sample));
  if (m == 0) return sum.value();
  // Spacings span 2 m steps, except the m at each end.
  double bias = (sample.total - 2 * m) * math::digamma(2 * m);
  for (double steps = m; steps < 2 * m; ++steps) bias += 2 * math::digamma(steps);
  return sum.value() - bias / sample.total + math::digamma(sample.total + 1);
}

KULLBACK_SHARED census run_stage(const estimate_entropy& job, std::int64_t set, std::int64_t run) {
  const tally& sample = job.tallies[set];
  const std::int64_t first = run * run_size;
  if (!sample.fault && sample.size > 1 && first < sample.size && std::isnan(sample.entropy))
    job.runs_of(set)[run].entropy =
        entropy_part(sample, first, math::min(first + run_size, sample.size));
  return {};
}

}  // namespace kullback
