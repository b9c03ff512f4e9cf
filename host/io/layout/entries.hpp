#pragma once

#include "host/io/number_matrix.hpp"

/// Histograms that come as a list of their entries.
namespace kullback::io {

/// Whether a matrix is too large and too empty to hold in full.
bool stays_sparse(std::int64_t rows, std::int64_t bins, std::int64_t entries);

/// Sparse or dense, as suits it. Entries for one cell add up.
number_matrix matrix_of(std::string_view source, std::int64_t rows, std::int64_t bins,
                        std::span<const matrix_entry> entries);

/// For each entry, whether an earlier one has its cell.
std::vector<bool> repeated_cells(std::span<const matrix_entry> entries, std::int64_t rows,
                                 std::int64_t bins);

}  // namespace kullback::io
