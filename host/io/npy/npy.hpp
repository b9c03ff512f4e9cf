#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "host/io/number_matrix.hpp"

/// NumPy's .npy format, versions 1 to 3.
namespace kullback::io {

inline constexpr std::size_t max_npy_header_bytes = 1 << 16;

/// Judged by its first bytes, so that a pipe works too.
bool is_npy(input_file& file);

/// Maps an array as rows along its last axis.
number_matrix read_npy(input_file& file);

/// What comes before the elements of a row-major array.
std::string npy_header(element_type type, std::span<const std::int64_t> shape);

}  // namespace kullback::io
