#pragma once

#include "host/engine/context_state.hpp"
#include "host/engine/models/batch_reader.hpp"

// What `auto` is told of sweeps and fits. The CPU's times are rough measurements; the GPU's are
// estimates.

namespace kullback {

/// Roughly what one CPU thread takes to score a candidate on so many cells of this kind.
inline double seconds_per_candidate(const cell_rules& rules, data_kind kind, double cells) {
  return (rules.makes_points_of(kind) ? 1.5e-9 : 10e-9) * cells;
}

/// The work of preparing the data and writing a table of so many fields, to which scoring adds.
inline workload preparation(const batch_reader& batch, double cells, std::size_t fields,
                            int device) {
  const auto sets = static_cast<double>(batch.size());
  // On a GPU one thread walks a data set's cells, while the rest of the card may have nothing to
  // do.
  constexpr double serial_seconds_per_cell = 200e-9, launches = 12;
  return {.cpu_seconds = sets * (500e-9 + 3e-9 * batch.usual_size() + 20e-9 * cells),
          .bytes_moved = batch.bytes() + sets * static_cast<double>(fields * sizeof(double)),
          .resides_on = device,
          .launches = launches,
          .host_seconds = serial_seconds_per_cell * cells};
}

}  // namespace kullback
