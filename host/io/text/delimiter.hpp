#pragma once

#include <string_view>
#include <vector>

#include "host/io/text/records.hpp"

namespace kullback::io {

/// The first few hundred records of `lines`, the first of which is line `first_line`.
std::vector<record> sample_records(std::string_view lines, std::int64_t first_line, char delimiter,
                                   const text_options& options);

/// The delimiter that cuts the most rows into cells with numbers in them, or `no_delimiter`.
char find_delimiter(std::string_view lines, const text_options& options);

bool has_number(const record& row);

}  // namespace kullback::io
