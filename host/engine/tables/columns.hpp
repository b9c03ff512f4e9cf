#pragma once

#include <vector>

#include "host/text/words.hpp"
#include "kullback/reading.hpp"

/// What one column of a table is, judged by its values and then by its name.
namespace kullback::columns {

using list = std::vector<std::size_t>;

text::column_meaning meaning(const table_sample& table, std::size_t column);

/// Whether it is one that pandas or R adds to number the rows.
bool is_index(const table_sample& table, std::size_t column);
bool counts_up(const table_column& column);
/// Whether it is named as an identifier, and no value comes twice.
bool is_identifier(const table_column& column);
bool holds_bands(const table_column& column);
/// Whether its texts are numbers but for a few slips, and it is not known or named as labels.
bool is_damaged(const table_sample& table, std::size_t column);

/// Why it only restates one of the `others`, as a percentage or a running total; or nothing.
std::string_view restatement(const table_sample& table, std::size_t column, const list& others);

/// Whether one of the `numbers` identifies the rows. `named` if another column already does.
verdict is_key(const table_sample& table, std::size_t column, const list& numbers, bool named);

/// Whether `amount` may say how often each `value` was seen.
bool may_tally(const table_column& value, const table_column& amount);

}  // namespace kullback::columns
