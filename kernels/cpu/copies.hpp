#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "kullback/context.hpp"

namespace kullback::cpu {

/// A database's rows, in groups of equal ones. A search scores only the first of each group.
struct row_copies {
  std::vector<std::int64_t> originals;  ///< The first row of each group, in rising order.
  std::vector<std::int64_t> next;       ///< For each row the next of its group, or -1.
};

/// Groups the rows that a sample shows to be common, if any is. The rest stand alone, since a few
/// copies cost a search little. `rows` is the bytes of all of them, end to end.
std::optional<row_copies> find_copies(const context_options& options, std::string_view rows,
                                      std::int64_t count);

}  // namespace kullback::cpu
