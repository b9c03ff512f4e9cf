#pragma once

#include "host/io/options.hpp"

namespace kullback::cli {

/// A reader's option as it is typed on the command line.
inline std::string flag_for(io::option which, std::string_view value) {
  constexpr std::string_view flags[] = {
      "--column",      "--counts",       "--weights",  "--density",       "--edges",
      "--by",          "--rows",         "--names",    "--bins",          "--by-position",
      "--common-rows", "--delimiter",    "--decimal",  "--header",        "--no-header",
      "--skip-lines",  "--skip-missing", "--totals",   "--missing-zero",  "--transpose",
      "--ignore",      "--cumulative",   "--censored", "--left-censored", "--exposure",
      "--encoding"};
  static_assert(std::size(flags) == 1 + static_cast<int>(io::option::encoding));
  return std::string(flags[static_cast<int>(which)]).append(value.empty() ? "" : " ").append(value);
}

}  // namespace kullback::cli
