#pragma once

#include "kernels/math/partition_point.hpp"
#include "kernels/models/jobs.hpp"

// Data as counts in bins, each made on demand. A source of bins has `size`, `occupied(i)` and
// `[i]`, and gives the `border` at which the gap between two occupied bins is divided: the middle
// of the gap's outcomes or bins, or just above.

namespace kullback {

/// The outcomes in [lower, upper). For a discrete family the edges are whole.
struct bin {
  double lower, upper, count;
};

/// A bin for each distinct outcome of a discrete family.
struct outcome_bins {
  const tally& seen;
  double open_from;  ///< The outcome that stands for all above it too, or inf.

  KULLBACK_HD std::int64_t size() const { return seen.size; }
  KULLBACK_HD bool occupied(std::int64_t) const { return true; }
  KULLBACK_HD bin operator[](std::int64_t i) const {
    const double k = seen.values[i];
    return {k, k == open_from ? math::infinity : k + 1, seen.counts[i]};
  }
  KULLBACK_HD double border(std::int64_t below, std::int64_t above) const {
    return seen.values[below] + 1 + math::floor((seen.values[above] - seen.values[below]) / 2);
  }
};

KULLBACK_HD double open_outcome(team crew, data_kind kind, const data_view& data) {
  if (kind != data_kind::open_counts) return math::infinity;
  return -crew.least(data.size, [&](std::int64_t i) { return -data.values[i]; });
}

/// The bins of `bins` or of a `density`, whose counts are its shares of the `area`.
struct given_bins {
  data_kind kind;
  data_view data;
  bool discrete;
  double area = 1;

  KULLBACK_HD std::int64_t size() const { return data.weight_count; }
  KULLBACK_HD double edge(std::int64_t i) const {
    const double* x = data.values;
    if (kind == data_kind::density)
      return i == 0 ? x[0] : i == size() ? x[i - 1] : x[i - 1] / 2 + x[i] / 2;
    return !discrete ? x[i] : i == size() ? math::floor(x[i]) + 1 : std::ceil(x[i]);
  }
  KULLBACK_HD double count(std::int64_t i) const {
    return kind == data_kind::density ? data.weights[i] * (edge(i + 1) - edge(i)) / area
                                      : data.weights[i];
  }
  KULLBACK_HD bool occupied(std::int64_t i) const { return count(i) > 0; }
  KULLBACK_HD bin operator[](std::int64_t i) const { return {edge(i), edge(i + 1), count(i)}; }
  KULLBACK_HD double border(std::int64_t below, std::int64_t above) const {
    return edge((below + above) / 2 + 1);
  }
};

/// How many bins continuous observations get: as asked, or ceil(sqrt(n)).
KULLBACK_HD std::int64_t bin_count(const cell_rules& rules, const tally& sample) {
  const double n = sample.whole_counts ? sample.total : double(sample.size);
  return rules.bins > 0
             ? rules.bins
             : static_cast<std::int64_t>(math::min(std::ceil(math::sqrt(n)), double{most_bins}));
}

/// Edge i of so many equal bins. It is as NumPy's linspace has it, so that a value on an edge falls
/// in the same bin.
KULLBACK_HD double equal_edge(range span, std::int64_t count, std::int64_t i) {
  const double width = (span.upper - span.lower) / double(count);
  return i == count ? span.upper : math::min(span.lower + double(i) * width, span.upper);
}

/// Bins of equal width over the range of continuous observations. Data that is tight against its
/// offset has fewer doubles in its range than bins, so some may have no width.
class equal_bins {
 public:
  KULLBACK_HD equal_bins(const tally& sample, std::int64_t count)
      : sample_(sample), size_(count), span_{sample.values[0], sample.values[sample.size - 1]} {}

  KULLBACK_HD std::int64_t size() const { return size_; }
  KULLBACK_HD double edge(std::int64_t i) const { return equal_edge(span_, size_, i); }
  KULLBACK_HD bool occupied(std::int64_t i) const { return values_below(i) < values_below(i + 1); }
  KULLBACK_HD bin operator[](std::int64_t i) const {
    const std::int64_t first = values_below(i), end = values_below(i + 1);
    const bool no_ties = sample_.whole_counts && sample_.total == double(sample_.size);
    double count = no_ties ? double(end - first) : 0;
    for (std::int64_t k = first; !no_ties && k < end; ++k) count += sample_.counts[k];
    return {edge(i), edge(i + 1), count};
  }
  KULLBACK_HD double border(std::int64_t below, std::int64_t above) const {
    return edge((below + above) / 2 + 1);
  }

 private:
  /// The first bin that reaches the greatest value holds it.
  KULLBACK_SHARED std::int64_t values_below(std::int64_t i) const {
    if (i == asked_) return answer_;
    const double x = edge(asked_ = i);
    return answer_ = x == span_.upper ? sample_.size
                                      : math::partition_point(sample_.size, [&](std::int64_t k) {
                                          return sample_.values[k] < x;
                                        });
  }

  const tally& sample_;
  std::int64_t size_;
  range span_;
  mutable std::int64_t asked_ = 0, answer_ = 0;  // Neighbours ask about the edge between them.
};

}  // namespace kullback
