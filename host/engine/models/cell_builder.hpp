#pragma once

#include "host/engine/models/cell_store.hpp"

namespace kullback {

/// How a data set's cells are made.
struct cell_plan {
  const model_setup& setup;
  int threads;
  bool moments_suffice;  ///< For continuous observations under a likelihood measure.
};

/// Adds a prepared data set to the store, by the rule of the setup's measure. Adds nothing if it
/// throws `invalid_input`.
void append_cells(cell_store& store, data_source& source, std::int64_t place,
                  const cell_plan& plan);

}  // namespace kullback
