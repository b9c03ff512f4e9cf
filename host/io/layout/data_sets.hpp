#pragma once

#include <string>
#include <vector>

#include "host/io/number_matrix.hpp"
#include "host/io/text/table.hpp"
#include "kullback/data.hpp"

namespace kullback::io {

/// What a file holds for a sweep or a fit: one data set, or one for each group.
struct data_sets {
  std::string source;
  std::string reading = "observations";  ///< How the file was read, in a line.
  std::vector<data_set> sets;            ///< Views of the storage below.
  label_list names;                      ///< One for each set, or none if there are no groups.
  std::string value_name = "value", group_name = "group";

  number_buffer values, amounts, partners;
  std::vector<double> converted;
  number_matrix array;

  line_map lines;
  std::vector<std::int64_t> rows;  ///< The row of each value, unless they are in the file's order.

  /// The line that a value of a set came from, if it came from one.
  std::optional<std::int64_t> line_of(std::size_t set, std::int64_t index) const;
};

/// What the families to be fitted take. Counts must be whole numbers from 0.
enum class outcome_kind { any, counts, measurements };

inline value_rule rule_for(outcome_kind kind) {
  return kind == outcome_kind::counts ? value_rule::natural : value_rule::finite;
}

data_sets read_data_sets(const std::string& path, const read_options& options,
                         outcome_kind kind = outcome_kind::any);

}  // namespace kullback::io
