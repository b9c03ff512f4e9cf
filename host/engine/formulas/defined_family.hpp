#pragma once

#include "host/engine/models/family_handle.hpp"
#include "kernels/formula/program.hpp"
#include "kullback/formula.hpp"

namespace kullback {

/// What a family that a user defined has beyond a built-in one. It lasts as long as the program.
struct defined_family {
  family_formula given;
  formula::program program;
  defined_formulas formulas = {};
  family::parameter_set has_start = {};
  family::values start = {};
};

/// By the name that `define` returned; or null.
const family_handle* find_defined(std::string_view key);

}  // namespace kullback
