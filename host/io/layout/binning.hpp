#pragma once

#include <span>

#include "host/io/layout/data_sets.hpp"
#include "host/io/layout/histograms.hpp"

/// Raw observations made into histograms.
namespace kullback::io {

/// Puts every file in the same bins. The last file is the reference.
std::vector<histograms> bin_together(std::span<const data_sets* const> files,
                                     const histogram_options& wanted);

/// Bins `sample` on the edges of `other`, or counts it by value if the labels of `other` are
/// numbers.
histograms bin_like(const data_sets& sample, const histograms& other, const read_options& options);

/// Refuses a column that sums to 1, which is more likely a histogram than observations.
void refuse_probabilities(const data_sets& sample, const read_options& options);

/// Sets the edges, and labels the bins with them.
void set_edges(histograms& rows, std::vector<double> edges);

/// Empty histograms, unless they would not fit in memory.
number_buffer dense_histograms(std::string_view source, std::int64_t rows, std::int64_t bins,
                               bool logits = false);

}  // namespace kullback::io
