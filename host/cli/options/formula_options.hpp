#pragma once

#include "host/cli/options/arguments.hpp"
#include "host/cli/options/command_line.hpp"

namespace kullback::cli {

/// Only a fit takes starting values.
void add_formula_options(command& to, arguments& into, bool with_start);

/// Defines the family of --formula, if there is one, and adds it to the families. A parameter that
/// only a grid or --fix names may be any number.
void define_formula(arguments& parsed);

}  // namespace kullback::cli
