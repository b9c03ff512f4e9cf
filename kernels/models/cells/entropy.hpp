#pragma once

#include "kernels/math/compensated.hpp"
#include "kernels/math/partition_point.hpp"
#include "kernels/math/saddle_point.hpp"
#include "kernels/models/cells/binning.hpp"
#include "kernels/models/cells/fine_histogram.hpp"

// The differential entropy of continuous observations, in nats, from the spacings of their sorted
// values or from a fine histogram. docs/sweeps.md gives the definition.

namespace kullback {

/// How far a value's cell reaches below and above it: halfway to each neighbour, and at an end as
/// far outwards as inwards.
KULLBACK_HD range reach_of(const tally& sample, std::int64_t i) {
  const std::int64_t below = math::max<std::int64_t>(i, 1),
                     above = math::min(i + 1, sample.size - 1);
  const double* x = sample.values;
  return {(x[below] - x[below - 1]) / 2, (x[above] - x[above - 1]) / 2};
}

/// Whether a value lies as far from both its neighbours, as one on a grid does.
KULLBACK_HD bool evenly_spaced(const tally& sample, std::int64_t i) {
  const auto [below, above] =
      reach_of(sample, math::min(math::max<std::int64_t>(i, 1), sample.size - 2));
  return math::abs(above - below) < 1e-6 * below;
}

/// How many observations have the value at `index`.
KULLBACK_HD double copies_of(const tally& sample, std::int64_t index) {
  return sample.unit == 1 ? sample.counts[index] : std::rint(sample.counts[index] / sample.unit);
}

/// Walks the sorted sample with its ties spread out. A position is a value and a shift from it, so
/// that spacings keep their digits at any offset.
class spread_walk {
 public:
  /// Starts `offset` observations from the first copy of the value at `index`.
  KULLBACK_HD spread_walk(const tally& sample, std::int64_t index, double offset)
      : sample_(sample) {
    while (offset < 0) offset += copies_of(sample, --index);
    while (offset >= copies_of(sample, index)) offset -= copies_of(sample, index++);
    enter(index);
    copy_ = offset;
  }

  /// Steps that stay within the present value.
  KULLBACK_HD double ties_left() const { return ties_ - 1 - copy_; }
  KULLBACK_HD bool shares_value_with(const spread_walk& other) const {
    return index_ == other.index_;
  }
  /// How far each such step goes.
  KULLBACK_HD double step() const { return step_; }
  KULLBACK_HD void advance(double steps) {
    while (steps > ties_left()) {
      steps -= ties_left() + 1;
      enter(index_ + 1);
    }
    copy_ += steps;
  }
  KULLBACK_HD double operator-(const spread_walk& other) const {
    return (sample_.values[index_] - sample_.values[other.index_]) + (shift() - other.shift());
  }

 private:
  KULLBACK_HD void enter(std::int64_t index) {
    index_ = index;
    copy_ = step_ = start_ = 0;
    ties_ = copies_of(sample_, index);
    if (ties_ == 1) return;
    const auto [below, above] = reach_of(sample_, index);
    step_ = (below + above) / ties_;
    start_ = step_ / 2 - below;
  }
  KULLBACK_HD double shift() const { return start_ + copy_ * step_; }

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

/// The ranks between which the spacing about each of n sorted observations is taken. They narrow
/// towards the ends, where a heavy tail would make a wide one far too long.
template <class Rank>
class spacing_ranks {
 public:
  static constexpr int taper = 8;

  KULLBACK_HD explicit spacing_ranks(Rank n)
      : last_(n - 1), widest_(Rank(std::rint(std::cbrt(n)))) {}

  /// Within so many ranks of an end, a spacing may be narrower.
  KULLBACK_HD Rank margin() const { return taper * widest_; }
  KULLBACK_HD Rank low(Rank i) const { return math::max<Rank>(i - reach(i), 0); }
  KULLBACK_HD Rank high(Rank i) const { return math::min(i + reach(i), last_); }

  /// The mean over the ranks of what the log of a spacing exceeds the entropy by.
  KULLBACK_HD double bias() const {
    const auto n = double(last_ + 1);
    double sum = 0, left = n;
    // Each pass takes the ranks at both ends that span as many steps.
    for (Rank i = 0; left > 0;) {
      const Rank end = i == 0 ? 1 : (reach(i) + 1) * taper;
      const double ranks = i >= margin() ? left : math::min(2 * double(end - i), left);
      sum += ranks * math::digamma(double(high(i) - low(i)));
      left -= ranks;
      i = end;
    }
    return sum / n - math::digamma(n + 1);
  }

 private:
  KULLBACK_HD Rank reach(Rank i) const {
    const Rank distance = math::min(i, last_ - i);
    if (distance >= margin()) return widest_;
    const std::int64_t whole_steps = std::int64_t(distance) / taper;
    return math::max<Rank>(whole_steps, 1);
  }

  Rank last_, widest_;
};

KULLBACK_HD double observations_in(const tally& sample) {
  return std::rint(sample.total / sample.unit);
}

/// The standard deviation of a true model's divergence, as simulation finds it.
KULLBACK_HD double entropy_noise(const tally& sample) {
  return std::pow(observations_in(sample), -0.75);
}

/// For weights that count nothing. On a grid each value's share is spread over its cell.
KULLBACK_HD double weighted_part(const tally& sample, std::int64_t first, std::int64_t end) {
  const spacing_ranks<std::int64_t> around(sample.size);
  const auto n = double(sample.size);
  double entropy = 0;
  for (std::int64_t i = first; i < end; ++i) {
    const auto [below, above] = reach_of(sample, i);
    double log_width = math::log(below + above), weight = sample.counts[i];
    if (!sample.whole_counts && !evenly_spaced(sample, i)) {
      const std::int64_t low = around.low(i), high = around.high(i);
      const auto steps = double(high - low);
      weight = (sample.counts[low] + sample.counts[high]) / 2;
      for (std::int64_t k = low + 1; k < high; ++k) weight += sample.counts[k];
      log_width = math::log(sample.values[high] - sample.values[low]) + math::log(steps / n) -
                  math::digamma(steps) + math::digamma(n + 1);
    }
    entropy +=
        sample.counts[i] / sample.total * (log_width + math::log(sample.total) - math::log(weight));
  }
  return entropy;
}

/// The mean's part from observations with ties. Only a rank near an end need be exact.
KULLBACK_HD double tied_part(const tally& sample, std::int64_t first, std::int64_t end) {
  const double n = observations_in(sample);
  const spacing_ranks<double> around(n);
  double rank = 0, left = 0, beyond = 0;
  for (std::int64_t i = first; i < end; ++i) left += copies_of(sample, i);
  for (std::int64_t i = first; i > 0 && rank <= around.margin();) rank += copies_of(sample, --i);
  for (std::int64_t i = end; i < sample.size && beyond <= around.margin();)
    beyond += copies_of(sample, i++);
  if (beyond <= around.margin()) rank = n - left - beyond;

  log_product spacings;
  spread_walk low(sample, first, around.low(rank) - rank),
      high(sample, first, around.high(rank) - rank);
  while (true) {
    // Away from the ends, the spacing changes evenly until either side comes to another value.
    const double even = rank >= around.margin()
                            ? math::min(math::min(low.ties_left(), high.ties_left()) + 1,
                                        n - 1 - around.margin() - rank)
                            : 1;
    const double times = math::min(math::max(even, 1.), left);
    const double spacing = high - low, change = high.step() - low.step();
    if (low.shares_value_with(high)) {
      spacings.multiply(spacing, times);
    } else {
      for (double step = 0; step < times; ++step) spacings.multiply(spacing + step * change);
    }
    if ((left -= times) <= 0) return spacings.log() / n;
    low.advance(around.low(rank + times) - around.low(rank));
    high.advance(around.high(rank + times) - around.high(rank));
    rank += times;
  }
}

/// The part of the estimate that comes from the values from `first` up to `end`.
KULLBACK_SHARED double entropy_part(const tally& sample, std::int64_t first, std::int64_t end) {
  if (sample.unit == 0) return weighted_part(sample, first, end);
  if (observations_in(sample) != double(sample.size)) return tied_part(sample, first, end);
  const spacing_ranks<std::int64_t> around(sample.size);
  log_product spacings;
  for (std::int64_t i = first; i < end; ++i)
    spacings.multiply(sample.values[around.high(i)] - sample.values[around.low(i)]);
  return spacings.log() / double(sample.size);
}

/// The estimate, from the parts that `estimate_entropy` left in the runs.
KULLBACK_SHARED double entropy_from(const tally& sample, const run_sums* runs) {
  math::compensated sum;
  for (std::int64_t run = 0; run < runs_in(sample.size); ++run) sum += runs[run].entropy;
  return sum.value() -
         (sample.unit == 0 ? 0 : spacing_ranks<double>(observations_in(sample)).bias());
}

KULLBACK_SHARED census run_stage(const find_unit& job, std::int64_t set, std::int64_t) {
  tally& sample = job.tallies[set];
  if (sample.fault || sample.size < 2 || !std::isnan(sample.entropy)) return {};
  const double* counts = sample.counts;
  double unit = 1;
  // Counts on a grid are ties from rounding, even if they share a factor.
  if (!sample.whole_counts ||
      (sample.total > double(sample.size) && sample.size > 2 && !evenly_spaced(sample, 1))) {
    const double least = job.team.least(sample.size, [=](std::int64_t i) { return counts[i]; });
    const auto no_multiple = [=](std::int64_t i) {
      return !(math::abs(counts[i] / least - std::rint(counts[i] / least)) < 1e-9);
    };
    unit = job.team.find(sample.size, no_multiple) == sample.size ? least
           : sample.whole_counts                                  ? 1
                                                                  : 0;
  }
  sample.unit = sample.total <= unit * math::max(1e8, 100. * double(sample.size)) ? unit : 0;
  return {};
}

KULLBACK_HD bool awaits_histogram(const tally& sample) {
  return !sample.fault && std::isnan(sample.entropy) && sample.unit > 0 &&
         fine_bins::suit(observations_in(sample), double(sample.size)) &&
         fine_bins::can_span(sample.values[0], sample.values[sample.size - 1]);
}

KULLBACK_SHARED census run_stage(const count_fine_bins& job, std::int64_t set, std::int64_t part) {
  const tally& sample = job.tallies[set];
  if (!awaits_histogram(sample)) return {};
  const fine_bins bins(sample.values[0], sample.values[sample.size - 1]);
  const auto end_of = [&](std::int64_t bin, std::int64_t first, std::int64_t end) {
    return first + math::partition_point(end - first, [&](std::int64_t i) {
             return bins.bin_of(sample.values[first + i]) <= bin;
           });
  };
  constexpr std::int64_t each = fine_bins::size / histogram_job::parts;
  std::int64_t next = end_of(part * each - 1, 0, sample.size);
  const std::int64_t last = end_of(part * each + each - 1, next, sample.size);
  for (std::int64_t bin = part * each; bin < (part + 1) * each; ++bin) {
    const std::int64_t end = end_of(bin, next, last);
    job.histograms[set * histogram_job::room + bin] =
        next == end ? 0 : std::rint(count_of(sample, next, end) / sample.unit);
    next = end;
  }
  return {};
}

KULLBACK_SHARED census run_stage(const pool_fine_bins& job, std::int64_t set, std::int64_t) {
  tally& sample = job.tallies[set];
  if (!awaits_histogram(sample)) return {};
  double* counts = job.histograms + set * histogram_job::room;
  adopt_histogram(counts, sample.values[0], sample.values[sample.size - 1], observations_in(sample),
                  {counts + fine_histogram::room, counts + 2 * fine_histogram::room}, sample);
  return {};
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
