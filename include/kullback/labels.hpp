#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "kullback/export.hpp"

namespace kullback {

/// The labels of one argument's bins, or of its rows.
struct labels {
  std::string_view argument;  ///< What errors call it.
  std::span<const std::string_view> texts;
  /// All of the bins' edges, if they are known. Without texts, bin i runs from edge i to the next.
  std::span<const double> edges = {};
  bool from_header = false;  ///< They name columns, whose letter case means nothing.
};

/// The union of two sets of bins: those of p in their order, and then those that only q has.
struct bin_match {
  std::int64_t size = 0;
  std::vector<std::int64_t> places = {};  ///< Of q's bins.
  /// A bin of p and one of q whose labels differ only in spelling. `places` says if they are one.
  std::optional<std::pair<std::int64_t, std::int64_t>> look_alike = {};
};

KULLBACK_API bin_match match_bins(const labels& p, const labels& q);

/// For each row of p, the row of q with its label. A label that only one has is an error, unless
/// `common_only`: then it gives -1, and only sharing none is an error.
KULLBACK_API std::vector<std::int64_t> match_rows(const labels& p, const labels& q,
                                                  bool common_only = false);

/// Whether most of the labels are numbers and bands, such as "5 to 14 years" or "65+".
KULLBACK_API bool are_bands(const labels& side);
/// Throws if the labels are bands, and two of them overlap.
KULLBACK_API void check_bands(const labels& side);

struct band_edges {
  std::vector<double> edges = {};
  std::vector<std::int64_t> order = {};  ///< The label of each bin.
  bool inclusive = false;                ///< The limits were such as 10-19 and 20-29.
};

/// The bins that bands stand for. They must neither overlap nor leave gaps.
KULLBACK_API band_edges edges_of(const labels& side);

}  // namespace kullback
