#pragma once

#include "kernels/models/results/g_test.hpp"

namespace kullback {

/// The cells on which continuous observations are tested: of about equal count, but shrinking
/// towards the ends so that the test sees the tails.
///
/// With hardly any ties, the edges lie on observations and a cell counts the spacings in it, of
/// which there are n + 1 (Moran, 1951). Otherwise they lie between values, where the rounding
/// changes. A large sample's edges are those of its fine histogram, which in the tails lie as good
/// as on observations.
class test_cells {
 public:
  /// `asked` is how many there would be without the shrinking, or 0 to follow the sample's size.
  /// No edge lies on an observation that is at an end of `room`.
  KULLBACK_HD test_cells(const tally& sample, std::int64_t asked, range room)
      : sample_(sample),
        room_(room),
        by_histogram_(sample.histogram.size > 0 && sample.unit == 1 && asked == 0),
        by_spacings_(by_histogram_ || double(sample.size) >= 0.9 * sample.total),
        usual_(sample.total / (asked > 0 ? double(asked) : std::pow(sample.total, 0.4))) {}

  KULLBACK_HD double total() const { return sample_.total + (by_spacings_ ? 1 : 0); }
  /// The mean of a cell's term of the statistic, which is 1 in a large one (Bartlett, 1937).
  KULLBACK_HD double mean_term(double count) const {
    return by_spacings_ ? 1 + 1 / (6 * count) : 1;
  }

  KULLBACK_HD bool done() const { return edge_ == math::infinity; }
  KULLBACK_HD bin next() {
    const double left = total() - below_, lower = edge_;
    const double wanted = math::floor(math::min(usual_, math::min(2 * below_, 2 * left / 3)));
    const double count = by_histogram_  ? take_cells(wanted)
                         : by_spacings_ ? take_spacings(wanted)
                                        : take_values(wanted, left);
    below_ += count;
    return {lower, edge_, count};
  }

 private:
  KULLBACK_HD bool may_end_here() const { return edge_ > room_.lower && edge_ < room_.upper; }

  KULLBACK_HD double take_cells(double wanted) {
    const fine_histogram& cells = sample_.histogram;
    double count = 0;
    while (next_ < cells.size) {
      count += cells.counts[next_];
      edge_ = cells.edges[next_++];
      if (count >= wanted && may_end_here()) return count;
    }
    edge_ = math::infinity;
    return count + 1;
  }

  KULLBACK_HD double take_spacings(double wanted) {
    // An observation on an edge counts half to each side.
    double count = next_ == 0 ? 0.5 : sample_.counts[next_ - 1] / 2;
    if (sample_.untied() && wanted > 1) {
      const auto skipped = math::min(static_cast<std::int64_t>(wanted) - 1, sample_.size - next_);
      next_ += skipped;
      count += double(skipped);
    }
    while (next_ < sample_.size) {
      const double half = sample_.counts[next_] / 2;
      edge_ = sample_.values[next_++];
      if (count + half >= wanted && may_end_here()) return count + half;
      count += 2 * half;
    }
    edge_ = math::infinity;
    return count + 0.5;
  }

  KULLBACK_HD double take_values(double wanted, double left) {
    // Where ties show that rounding fixes the edges, a cell needs the usual count.
    const auto scant = [](double count, std::int64_t values) {
      return count < (count > double(values) ? least_expected : 3);
    };
    const std::int64_t first = next_;
    double count = 0;
    while (next_ < sample_.size && (count < wanted || scant(count, next_ - first) ||
                                    scant(left - count, sample_.size - next_)))
      count += sample_.counts[next_++];
    edge_ = edge_below(sample_, next_);
    return count;
  }

  const tally& sample_;
  range room_;
  bool by_histogram_, by_spacings_;
  double usual_, below_ = 0, edge_ = -math::infinity;
  std::int64_t next_ = 0;
};

}  // namespace kullback
