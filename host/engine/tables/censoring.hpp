#pragma once

#include "kullback/reading.hpp"

/// The columns that say how observations were censored or exposed.
namespace kullback::columns {

/// Whether `flags` says which of the `times` are censored.
verdict marks_censoring(const table_column& flags, const table_column& times);

/// Whether two columns, which are named as the ends of ranges, limit an observation in each row.
/// With counts they must overlap, or they are bins.
verdict are_limits(const table_column& lower, const table_column& upper, bool counted);

bool is_exposure(const table_column& column);

}  // namespace kullback::columns
