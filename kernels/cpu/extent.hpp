#pragma once

#include <span>

#include "kullback/family.hpp"

namespace kullback::cpu {

/// The least and greatest of some values. Both are NaN if one is not finite.
range extent_of(std::span<const double> values);

}  // namespace kullback::cpu
