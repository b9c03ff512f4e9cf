#pragma once

#include "host/engine/models/cell_store.hpp"

// The forms of a data set that make a search accurate and quick.

namespace kullback {

/// Points that stand for a data set's cells, in rising order: its own, and two for each interval.
/// `storage` holds them if the set has intervals.
std::span<const point> representatives(const cell_store& store, const cell_set& set,
                                       const family_entry& family, std::vector<point>& storage);

/// Moves a data set so that it lies about 0, and returns by how much. A location near a large
/// offset has too few digits left to be searched.
double recentre(cell_store& store, cell_set& set, const family_entry& family);

/// A few hundred points with nearly the same likelihood as a large continuous sample, under any
/// smooth model. They are added to the store's points.
cell_set thinned(cell_store& store, const cell_set& set, int threads);
inline constexpr std::int64_t points_worth_thinning = 800;

}  // namespace kullback
