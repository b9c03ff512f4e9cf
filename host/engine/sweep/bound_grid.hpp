#pragma once

#include "host/engine/models/family_handle.hpp"
#include "host/engine/sweep/axis.hpp"
#include "kernels/interface/stages.hpp"

namespace kullback {

/// A grid whose axes are matched to a family's parameters.
class bound_grid {
 public:
  /// Throws `invalid_input`, naming the parameter at fault.
  bound_grid(const family_definition& family, const grid& axes, bool paired);

  /// Finds the extents, and throws `invalid_input` for a candidate outside the family's domain.
  /// `on_device` reads the lists that are not in host memory.
  void check_values(stage_runner* on_device);

  /// The GPU that holds some list, or `host_memory`.
  int device() const;
  /// Of the lists in host memory.
  double host_bytes() const;
  /// The grid with its lists in the back end's memory.
  grid_view brought_to(stage_runner& stages) const;

  /// For a grid in host memory.
  family::values operator[](std::int64_t candidate) const {
    return view(candidate, family_.count(), alternative);
  }

  /// For any grid. The stages read the lists that are not in host memory.
  family::values fetch(std::int64_t candidate, stage_runner& stages) const;

  grid_view view;
  bool alternative;
  range extents[max_parameters] = {};

 private:
  const family_definition& family_;
  int devices_[max_parameters] = {};
};

}  // namespace kullback
