#pragma once

#include <cstdint>

// Launch parameters of sweeps and fits. They are reasoned from an H100's limits, not measured.

namespace kullback::cuda::model_tuning {

inline constexpr int block_threads = 128;
/// Blocks that a multiprocessor must hold. Four leave a thread 128 registers, so none spills.
inline constexpr int least_blocks = 4;
/// Cells are split among threads until each multiprocessor has this many.
inline constexpr int threads_per_multiprocessor = 1024;
/// A thread that takes fewer cells spends its time preparing the candidate.
inline constexpr int least_cells_per_thread = 8;
/// A thread that takes more would let rounding add up.
inline constexpr int most_cells_per_thread = 4096;
/// One thread adds up to this many parts; more go to a block-wide reduction.
inline constexpr int most_serial_parts = 32;
/// A tile bounds the scratch memory, and the time between chances to cancel.
inline constexpr std::int64_t tile_threads = 1 << 22;
inline constexpr std::int64_t tile_cell_visits = std::int64_t{1} << 33;
/// Rounds of a fit that are enqueued between looks at whether any search still runs.
inline constexpr int rounds_per_look = 16;

}  // namespace kullback::cuda::model_tuning
