#pragma once

#include <optional>
#include <vector>

#include "host/io/text/table.hpp"

namespace kullback::io {

/// The part that each column plays in a table that has one value, outcome or bin in each row.
struct column_roles {
  enum class amount_kind { count, weight, density };

  std::optional<column_id> value;   ///< Observations, outcomes, categories, x, or lower edges.
  std::optional<column_id> amount;  ///< Counts, weights or densities.
  std::optional<column_id> upper, group;
  amount_kind kind = amount_kind::count;
  bool binned = false;

  /// The columns that have no part yet, without any that are blank or an index.
  std::vector<column_id> numbers, words;

  /// Gives `column` a part, and returns it.
  column_id take(column_id column);
};

/// The parts that the options give, and those that the header's names make plain.
column_roles assign_roles(const table& table);

/// Whether the column is one that pandas or R adds to number the rows.
bool is_index(const table& table, column_id column);

}  // namespace kullback::io
