#pragma once

#include "host/engine/models/family_table.hpp"
#include "kernels/interface/models.hpp"
#include "kullback/data.hpp"

// Data as counts in cells, before it is normalised for a back end.

namespace kullback {

/// The outcomes in [lower, upper). For a discrete family the edges are whole.
struct bin {
  double lower, upper, count;
};

/// Counts in rising order, with repeated outcomes added up and unseen ones left out.
tabulation tabulate_counts(const counts& table);

/// The cells of `bins` or of a `density`, empty ones included.
std::vector<bin> bins_of(const data_set& data, bool discrete);
/// The outcome that stands for all above it too, or inf.
double open_outcome(const data_set& data);
/// One cell for each outcome; that of `open_from`, if it is finite, has no upper end.
std::vector<bin> bins_of(const tabulation& outcomes, double open_from);
/// ceil(sqrt(n)), up to `most_bins`.
std::int64_t default_bins(double sample_size);
inline constexpr std::int64_t most_bins = 10'000'000;
/// Cells of equal width over the range of continuous observations.
std::vector<bin> equal_bins(const tabulation& sample, std::int64_t count);

/// Cells of about equal weight over the same range, with edges midway between observations.
std::vector<bin> quantile_bins(const tabulation& sample, std::int64_t count);

/// The cell that a model covers: its family's support, within the truncation.
range model_range(const family_entry& family, std::optional<range> truncate);

/// Gives each gap to its nearest occupied cells, the lower on a tie, and drops the empty ones.
/// Gaps are measured in bins where there are empty bins, and otherwise in outcomes.
void close_gaps(std::vector<bin>& cells);

}  // namespace kullback
