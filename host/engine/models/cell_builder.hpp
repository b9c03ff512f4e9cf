#pragma once

#include "host/engine/models/cell_store.hpp"

namespace kullback {

/// Adds a checked data set to the store, by the rule of the setup's measure. `outcomes` is its
/// tabulation if it is observations or counts. Adds nothing if it throws `invalid_input`.
void append_cells(cell_store& store, const data_set& data, const tabulation& outcomes,
                  const model_setup& setup, std::int64_t source);

}  // namespace kullback
