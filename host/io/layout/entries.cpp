#include "host/io/layout/entries.hpp"

#include <utility>

#include "host/io/layout/binning.hpp"
#include "host/io/refuse.hpp"

namespace kullback::io {

bool stays_sparse(std::int64_t rows, std::int64_t bins, std::int64_t entries) {
  const double cells = static_cast<double>(rows) * static_cast<double>(bins);
  return cells > 1e5 && cells > 16 * static_cast<double>(entries);
}

number_matrix matrix_of(std::string_view source, std::int64_t rows, std::int64_t bins,
                        std::span<const matrix_entry> entries) {
  if (stays_sparse(rows, bins, std::ssize(entries))) {
    // A call keeps about this much for a row, however empty.
    if (rows > 1'000'000 && rows > available_memory() / 100)
      refuse("{}: {} histograms do not fit in the memory that is free", source, rows);
    return {entries, rows, bins};
  }
  number_buffer weights = dense_histograms(source, rows, bins);
  for (const matrix_entry& entry : entries) weights[entry.row * bins + entry.bin] += entry.value;
  return {std::move(weights), rows, bins};
}

std::vector<bool> repeated_cells(std::span<const matrix_entry> entries, std::int64_t rows,
                                 std::int64_t bins) {
  // Each row's entries are linked in order, and visited a row at a time.
  std::vector<std::int64_t> first(rows, -1), next(entries.size()), latest_row(bins, -1);
  for (std::int64_t at = std::ssize(entries) - 1; at >= 0; --at)
    next[at] = std::exchange(first[entries[at].row], at);
  std::vector<bool> repeats(entries.size());
  for (std::int64_t row = 0; row < rows; ++row) {
    for (std::int64_t at = first[row]; at >= 0; at = next[at])
      repeats[at] = std::exchange(latest_row[entries[at].bin], row) == row;
  }
  return repeats;
}

}  // namespace kullback::io
