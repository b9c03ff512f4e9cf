#pragma once

#include "host/engine/fitting/fit_setup.hpp"
#include "kernels/models/descent.hpp"

namespace kullback {

/// Whether the family's start is the exact optimum for this data set.
bool has_closed_form(const fit_setup& setup, const cell_set& set);
/// Whether the divergence has one minimum, so that one start finds it.
bool has_one_minimum(const fit_setup& setup, const cell_set& set);

/// Adds the descents that search the store's set at `index`, whose data was moved by `centre`.
///
/// A divergence's local minima lie where the model covers one stretch of the data, so each start
/// is the family's own guess for one stretch: the whole, its halves, quarters and eighths.
void add_starts(std::vector<descent>& descents, const cell_store& store, std::int64_t index,
                const fit_setup& setup, double centre);

/// The divergence from bins has a kink wherever the model's minimum, the parameter at `position`,
/// meets an edge, and a smooth search cannot settle on one. Adds descents that hold it on edges.
void add_kink_starts(std::vector<descent>& descents, const cell_store& store, const descent& smooth,
                     int position);

}  // namespace kullback
