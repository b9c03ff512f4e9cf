#pragma once

#include <algorithm>
#include <array>
#include <numeric>
#include <span>
#include <vector>

#include "kernels/pairs/centred_product.hpp"

// A centred product cannot resolve rows that are much nearer to each other than to the centre, so
// each large cluster gets a centre of its own. Clusters are found in a sample of short sketches.
// Grouping changes only how much is recomputed: any grouping gives results within the bound.

namespace kullback::pairs {

inline constexpr int sketch_size = 16;

/// Scatters the integers, for signs and samples that must not follow a pattern in the data.
KULLBACK_HD std::uint32_t scrambled(std::int64_t index) {
  auto bits = static_cast<std::uint64_t>(index + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 32)) * 0xd6e8feb86659fd93;
  return static_cast<std::uint32_t>(bits >> 32);
}

/// One entry of a count sketch of the roots of a row, which roughly keeps Hellinger distances.
KULLBACK_EITHER_SIDE
template <class V, class Row>
KULLBACK_HD V sketch_entry(int entry, std::int64_t bins, const Row& stored_at) {
  using namespace math;
  V sum(0);
  for (std::int64_t bin = entry; bin < bins; bin += sketch_size) {
    sum = mul_add(sqrt(max(stored_at(bin), V(0))), V(scrambled(bin) % 2 == 0 ? 1 : -1), sum);
  }
  return sum;
}

template <class T>
struct cluster {
  T middle[sketch_size];
  T squared_radius;
  int parent;  ///< The label of the cluster around it. Label 0 is for rows in no cluster.
};

/// 1 + the position of the nearest cluster that holds the sketch, or 0.
template <class V, class T>
KULLBACK_HD V label_of(const V (&sketch)[sketch_size], const cluster<T>* clusters, int count) {
  using namespace math;
  V label(0), least(infinity);
  for (int index = 0; index < count; ++index) {
    V distance(0);
    KULLBACK_UNROLLED
    for (int entry = 0; entry < sketch_size; ++entry) {
      const V gap = sketch[entry] - V(clusters[index].middle[entry]);
      distance = mul_add(gap, gap, distance);
    }
    const auto nearer = distance <= V(clusters[index].squared_radius) && distance < least;
    label = select(nearer, V(index + 1), label);
    least = select(nearer, distance, least);
  }
  return label;
}

/// The `index`th of `count` positions spread over [0, total), for count <= total.
KULLBACK_HD std::int64_t spread_position(std::int64_t index, std::int64_t count,
                                         std::int64_t total) {
  const std::int64_t first = index * total / count;
  return first + scrambled(index) % ((index + 1) * total / count - first);
}

/// A centre of its own costs a group about two direct sums for each row of the other side. It
/// saves size^2 / rows of them if both sides are alike.
inline std::int64_t least_group_size(std::int64_t rows) {
  return std::max<std::int64_t>(24, static_cast<std::int64_t>(std::sqrt(2.0 * rows)));
}

/// How many rows, at `spread_position`s, to look for clusters in: none if too few to split.
inline std::int64_t cluster_sample_size(std::int64_t rows) {
  const std::int64_t least = least_group_size(rows);
  return rows < 2 * least ? 0 : std::min<std::int64_t>(4 * rows / least, 512);
}

/// A matrix with fewer columns takes less time than a search for clusters among its rows.
inline constexpr std::int64_t least_columns_for_clusters = 64;

template <class T>
using sketch = std::array<T, sketch_size>;

template <class T>
sketch<T> mean_of(std::span<const sketch<T>> sketches) {
  sketch<T> mean = sketches.front();
  for (int entry = 0; entry < sketch_size; ++entry) {
    T excess = 0;
    for (const sketch<T>& member : sketches) excess += member[entry] - mean[entry];
    mean[entry] += excess / static_cast<T>(sketches.size());
  }
  return mean;
}

template <class T>
T squared_distance(const sketch<T>& a, const sketch<T>& b) {
  T sums[4] = {};
  KULLBACK_UNROLLED
  for (int entry = 0; entry < sketch_size; ++entry) {
    sums[entry % 4] += (a[entry] - b[entry]) * (a[entry] - b[entry]);
  }
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

/// Appends each set of sketches that lie twice as near to one of them as it does to the mean, and
/// then the sets within that set. Reorders the sketches.
template <class T>
void find_clusters(std::span<sketch<T>> sketches, std::vector<cluster<T>>& found, int parent = 0) {
  constexpr std::size_t least_members = 3;
  if (sketches.size() <= least_members) return;
  const std::size_t all = sketches.size();
  const sketch<T> mean = mean_of<T>(sketches);
  while (sketches.size() >= least_members) {
    const sketch<T> leader = sketches.front();
    const T squared_radius = squared_distance(leader, mean) / 4;
    const auto others = std::partition(
        sketches.begin() + 1, sketches.end(),
        [&](const auto& other) { return squared_distance(leader, other) < squared_radius; });
    const std::span<sketch<T>> members(sketches.begin(), others);
    if (members.size() < least_members || members.size() == all) {
      sketches = sketches.subspan(1);
      continue;
    }
    found.push_back({{}, squared_radius, parent});
    std::ranges::copy(mean_of<T>(members), found.back().middle);
    find_clusters(members, found, static_cast<int>(found.size()));
    sketches = sketches.subspan(members.size());
  }
}

inline constexpr std::int64_t no_row = -1;

/// Rows laid out in slots, group after group, in rising order within each.
struct grouping {
  struct group {
    std::int64_t first_slot;
    std::int64_t size;
  };
  std::vector<group> groups;
  std::vector<std::int64_t> row_in_slot;  ///< `no_row` where a group is padded to the alignment.
  std::vector<int> group_of_label;

  std::int64_t slots() const { return std::ssize(row_in_slot); }
};

/// Groups rows by label. A cluster that proves too small joins the one around it.
/// `labels` may be empty if `clusters` is.
template <class T>
grouping arrange(std::int64_t rows, std::span<const int> labels,
                 std::span<const cluster<T>> clusters, std::int64_t alignment) {
  const auto label_at = [&](std::int64_t row) { return labels.empty() ? 0 : labels[row]; };
  std::vector<std::int64_t> sizes(clusters.size() + 1);
  for (std::int64_t row = 0; row < rows; ++row) ++sizes[label_at(row)];
  for (std::size_t label = clusters.size(); label > 0; --label) {
    if (sizes[label] >= least_group_size(rows) / 2) continue;
    sizes[clusters[label - 1].parent] += sizes[label];
    sizes[label] = 0;
  }

  grouping arranged;
  std::vector<std::int64_t> next_slot;
  std::int64_t slots = 0;
  for (std::size_t label = 0; label < sizes.size(); ++label) {
    if (sizes[label] == 0) {
      arranged.group_of_label.push_back(
          label == 0 ? 0 : arranged.group_of_label[clusters[label - 1].parent]);
      continue;
    }
    arranged.group_of_label.push_back(static_cast<int>(arranged.groups.size()));
    arranged.groups.push_back({slots, sizes[label]});
    next_slot.push_back(slots);
    slots += round_up(sizes[label], alignment);
  }
  arranged.row_in_slot.assign(slots, no_row);
  for (std::int64_t row = 0; row < rows; ++row) {
    arranged.row_in_slot[next_slot[arranged.group_of_label[label_at(row)]]++] = row;
  }
  return arranged;
}

/// A centre is the mean of at most this many of its group's rows.
inline constexpr std::int64_t most_averaged_rows = 512;

}  // namespace kullback::pairs
