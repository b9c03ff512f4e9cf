#pragma once

#include "kernels/models/candidates.hpp"
#include "kullback/grid.hpp"

namespace kullback {

axis_view view_of(const axis& axis);

}  // namespace kullback
