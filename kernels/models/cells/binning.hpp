#pragma once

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

/// The sum of the counts of the values from `first` up to `end`.
KULLBACK_HD double count_of(const tally& sample, std::int64_t first, std::int64_t end) {
  if (sample.untied()) return double(end - first);
  double count = 0;
  for (std::int64_t i = first; i < end; ++i) count += sample.counts[i];
  return count;
}

/// The edge below the value at `index`: halfway to the one before, which for rounded values is
/// where the rounding changes. The outer edges are open.
KULLBACK_HD double edge_below(const tally& sample, std::int64_t index) {
  if (index == 0 || index == sample.size) return index == 0 ? -math::infinity : math::infinity;
  const double below = sample.values[index - 1], above = sample.values[index];
  const double middle = below / 2 + above / 2;
  return middle > below ? middle : above;
}

/// Bins that share out the distinct values of continuous observations evenly, so that an outlier
/// moves no edge. There are as many as asked, or by default the square root of their number.
class quantile_bins {
 public:
  KULLBACK_HD quantile_bins(const tally& sample, std::int64_t asked)
      : sample_(sample), size_(size_for(sample.size, asked)) {}

  KULLBACK_HD static std::int64_t size_for(std::int64_t values, std::int64_t asked) {
    constexpr double fewest = 10;
    const double usual = math::max(std::ceil(math::sqrt(double(values))), fewest);
    return math::min(asked > 0 ? asked : static_cast<std::int64_t>(usual), values);
  }

  KULLBACK_HD std::int64_t size() const { return size_; }
  KULLBACK_HD bool occupied(std::int64_t) const { return true; }
  KULLBACK_HD bin operator[](std::int64_t i) const {
    const std::int64_t first = first_in(i), end = first_in(i + 1);
    return {edge_below(sample_, first), edge_below(sample_, end), count_of(sample_, first, end)};
  }
  KULLBACK_HD double border(std::int64_t, std::int64_t above) const {
    return edge_below(sample_, first_in(above));
  }

 private:
  KULLBACK_HD std::int64_t first_in(std::int64_t i) const { return i * sample_.size / size_; }

  const tally& sample_;
  std::int64_t size_;
};

}  // namespace kullback
