#pragma once

#include "host/engine/models/axis.hpp"
#include "host/engine/models/family_table.hpp"

namespace kullback {

/// A grid whose axes are matched to a family's parameters and lie within their domains.
class bound_grid {
 public:
  /// Throws `invalid_input`, naming the parameter or the candidate at fault.
  bound_grid(const family_entry& family, const grid& axes, bool paired);

  family::values operator[](std::int64_t candidate) const {
    return view(candidate, parameters_, alternative);
  }
  range extent(int parameter) const { return extent_[parameter]; }
  bool on_edge(std::int64_t candidate) const;

  grid_view view;
  bool alternative;

 private:
  int parameters_;
  range extent_[max_parameters] = {};
};

}  // namespace kullback
