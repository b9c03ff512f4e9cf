#pragma once

#include "host/io/layout/histograms.hpp"

/// Two files matched by label.
namespace kullback::io {

/// Gives both the union of their bins, in the order of `p`. A bin that one lacks is empty there.
void align_bins(histograms& p, histograms& q, const histogram_options& wanted,
                const read_options& options);

enum class row_matching { by_name, by_position, common_names };

/// Readies both to be compared row by row. A single row on either side is left as it is.
void align_rows(histograms& p, histograms& q, row_matching matching, const read_options& options);

}  // namespace kullback::io
