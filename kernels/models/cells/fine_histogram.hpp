#pragma once

#include "kernels/math/compensated.hpp"
#include "kernels/math/saddle_point.hpp"
#include "kernels/models/jobs.hpp"

// A large continuous sample is counted in narrow bins, which serve its entropy and its test of fit.
// The counts can be taken in any order, so a fit that needs only moments need not sort. Sorted
// samples give the same counts, and so the same results.

namespace kullback {

/// Bins that widen with the distance from the least observation, so that they resolve a heavy tail
/// too. A bin's number is the leading bits of that distance.
class fine_bins {
 public:
  static constexpr int per_octave = 1024, size = 32 * per_octave;
  /// The bits of a `position` that lie below a bin's number.
  static constexpr int shift = 42;
  static_assert(size + 2 <= fine_histogram::room);

  /// Whether so many observations are enough, with so many distinct values. Values on a coarse grid
  /// would beat against the bins.
  KULLBACK_HD static bool suit(double observations, double distinct) {
    return observations >= 1 << 17 && 4 * distinct >= observations;
  }
  KULLBACK_HD static bool can_span(double least, double greatest) {
    return greatest - least > 1e-100 && greatest - least < 1e100;
  }

  KULLBACK_HD fine_bins(double least, double greatest)
      : least_(least),
        unit_((greatest - least) * 2.5e-10),
        inverse_unit_(1 / unit_),
        first_(math::to_bits(position(least))) {}

  /// From about 1 to just under 2^32. A sum and then a product cannot be fused, so every back end
  /// rounds it alike.
  template <class V>
  KULLBACK_HD V position(V value) const {
    return (value - least_ + unit_) * inverse_unit_;
  }
  template <class V>
  KULLBACK_HD auto bin_of(V value) const {
    using math::to_bits;
    return (to_bits(position(value)) - first_) >> shift;
  }
  KULLBACK_HD double upper_edge(std::int64_t bin) const {
    return least_ + (math::from_bits(first_ + ((bin + 1) << shift)) - 1) * unit_;
  }

 private:
  double least_, unit_, inverse_unit_;
  std::int64_t first_;
};

/// Pools the bins into cells, for which `room` has space. A cell holds about the root of the
/// sample's size, or fewer observations where they are sparse.
template <class Count>
KULLBACK_HD fine_histogram pool_bins(const Count* counts, double least, double greatest,
                                     double total, fine_histogram room) {
  constexpr int widest = 16;
  constexpr std::int64_t fewest = 8;
  const fine_bins bins(least, greatest);
  const auto all = static_cast<std::int64_t>(total);
  const auto usual = static_cast<std::int64_t>(math::sqrt(total));
  room.edges[0] = least;
  room.counts[0] = 1;
  room.size = 1;
  std::int64_t below = 1, held = -1, enough = 1;
  for (int bin = 0, start = 0; bin < fine_bins::size; ++bin) {
    held += static_cast<std::int64_t>(counts[bin]);
    if (held < (bin - start < widest ? usual : enough)) continue;
    const double edge = bins.upper_edge(bin);
    if (below + held >= all || edge >= greatest) break;
    if (!(edge > room.edges[room.size - 1])) continue;
    room.edges[room.size] = edge;
    room.counts[room.size++] = double(held);
    below += held;
    held = 0;
    start = bin;
    enough = math::min(fewest, 1 + math::min(below, all - below) / 4);
  }
  room.edges[room.size] = greatest;
  room.counts[room.size++] = double(all - below);
  return room;
}

/// The mean of log(width) - digamma(count) + digamma(n + 1), as for any spacings. NaN where the
/// density changes so much from cell to cell that they would hide a part of it.
KULLBACK_SHARED double entropy_of(const fine_histogram& cells, double total) {
  math::compensated sum;
  double hidden = 0, before = 0;
  for (std::int64_t i = 1; i < cells.size; ++i) {
    const double count = cells.counts[i], other = cells.counts[i - 1];
    // digamma(count) is log(count - 1/2), closely enough.
    const double log_spacing = math::log((cells.edges[i] - cells.edges[i - 1]) / (count - 0.5));
    sum += count * log_spacing;
    // A slope across a cell hides 1/24 of its square. Sampling alone gives 1/count + 1/other.
    const double change = log_spacing - before;
    if (i > 1)
      hidden += (count + other) / 48 * (change * change - (count + other) / (count * other));
    before = log_spacing;
  }
  // Twice the noise of the sum. What a few cells hide, no neighbour shows.
  const double noise = math::sqrt(math::sqrt(total));
  if (!(hidden < 2 * noise) || double(cells.size) <= 8 * noise) return math::not_a_number;
  return sum.value() / (total - 1) + math::digamma(total + 1);
}

/// Gives the sample its histogram and entropy, if the counts of its fine bins allow.
template <class Count>
KULLBACK_HD void adopt_histogram(const Count* counts, double least, double greatest,
                                 double observations, fine_histogram room, tally& sample) {
  room = pool_bins(counts, least, greatest, observations, room);
  sample.entropy = entropy_of(room, observations);
  if (!std::isnan(sample.entropy)) sample.histogram = room;
}

}  // namespace kullback
