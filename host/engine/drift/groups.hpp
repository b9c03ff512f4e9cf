#pragma once

#include "host/engine/drift/columns.hpp"

namespace kullback {

/// How the rows of two tables fall into the current table's groups.
struct grouping {
  std::vector<std::string> labels = {};  ///< None if there are no groups.
  /// Each row's group, on each side. A row of the reference in none of them has `size()`, and a
  /// side that is not split has no entries.
  std::array<std::vector<std::int32_t>, 2> of_row = {};
  std::array<const data_column*, 2> source = {};  ///< The column that they come from.
  std::string_view noun = "group";
  std::vector<std::string> notes = {};

  std::int64_t size() const { return std::max<std::int64_t>(1, std::ssize(labels)); }
};

/// The column of this name or, failing that, the only one that differs in case or spacing; or null.
const data_column* find_column(std::span<const data_column> table, std::string_view name);

grouping group_rows(std::span<const data_column> current, std::span<const data_column> reference,
                    const drift_options& options);

/// Such as "'a', 'b' and 3 more".
std::string listed(std::span<const std::string> names, std::size_t most = 5);

}  // namespace kullback
