#pragma once

#include <span>
#include <string>

#include "host/io/text/table.hpp"
#include "kullback/reading.hpp"

namespace kullback::io {

/// The option that names a column of marks, as COLUMN or COLUMN=MARK.
struct censoring_choice {
  explicit censoring_choice(const table& table);

  std::string_view column;
  std::optional<std::string_view> mark;
};

/// The one reading that the table and the options admit. Otherwise it names each, with its options.
table_reading choose_reading(const table& table, bool logits = false);

/// The line that tells the user how a table was read.
std::string account_of(const table& table, const table_reading& reading);

/// Turns cumulative counts into those of each bin, if they are such. `rows` holds whole histograms.
bool undo_running_totals(const table& table, const table_reading& reading, std::span<double> rows,
                         const label_list& bins);

}  // namespace kullback::io
