#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kullback/data.hpp"
#include "kullback/export.hpp"

namespace kullback {

/// Bins for observations: one for each of the rising `values`, or else those between the `edges`.
struct binning {
  std::vector<double> values = {};
  std::vector<double> edges = {};

  std::int64_t size() const { return edges.empty() ? std::ssize(values) : std::ssize(edges) - 1; }
};

/// Bins for samples and their reference, each whole or in groups: one for each value if few occur
/// and they mostly repeat, and otherwise at most `count`, cut at the reference's quantiles.
KULLBACK_API binning common_bins(std::span<const observations> samples,
                                 std::span<const observations> reference, std::int64_t count = 10);
/// One bin for each value that occurs.
KULLBACK_API binning bins_by_value(std::span<const observations> samples);
/// The edges of `count` equal bins, or of fewer if the range holds too few doubles.
KULLBACK_API std::vector<double> equal_edges(double least, double greatest, std::int64_t count);

/// Adds each observation to the count of its bin. The last bin includes its upper edge.
KULLBACK_API void count_into(const binning& bins, observations sample, std::span<double> counts);

}  // namespace kullback
