#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "host/io/options.hpp"
#include "kullback/drift.hpp"
#include "kullback/family.hpp"

/// The text of an option as a value. Each throws `invalid_input`, naming the option.
namespace kullback::cli {

double read_number(std::string_view option, std::string_view text);
std::int64_t read_whole(std::string_view option, std::string_view text, std::int64_t least,
                        std::int64_t most);
/// In bytes.
std::int64_t read_mebibytes(std::string_view option, std::string_view text);
/// The position of `text` among the choices.
int read_choice(std::string_view option, std::string_view text,
                const std::vector<std::string>& choices);

range read_range(std::string_view option, std::string_view text);
/// A number of bins, or their edges.
bin_choice read_bins(std::string_view text);
io::line_range read_lines(std::string_view text);
char read_delimiter(std::string_view text);

}  // namespace kullback::cli
