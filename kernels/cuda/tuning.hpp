#pragma once

#include <cstdint>
#include <string_view>

// Every launch parameter of the CUDA back end. The defaults are reasoned from an H100's limits, not
// measured. KULLBACK_CUDA_TUNING overrides them when a context opens, which is how gpu-check sweeps
// them. They may change speed and the last bits of a result, but never whether it is within bounds.

namespace kullback::cuda {

// Kernels are compiled for these limits, which decide how many registers a thread has. With them,
// none spills.

inline constexpr int largest_model_block = 512;
inline constexpr int largest_stage_block = 256, largest_descent_block = 256;
/// Its tiles fit the 48 KiB of shared memory that need no opting in.
inline constexpr int largest_row_block = 128;
template <class T>
inline constexpr int resident_row_blocks = sizeof(T) == 4 ? 6 : 4;
/// A thread holds three numbers for each of its logits in registers.
inline constexpr int logits_per_thread = 32, resident_logit_blocks = 4;
inline constexpr int largest_gradient_block = 256;

struct tuning {
  /// A slab is the part of an input that is uploaded or packed at once: long beside the waits
  /// between them, and small beside any card's memory.
  std::int64_t slab_bytes = 8 << 20;

  std::int64_t row_block_threads = 128;
  /// Of each input. More of them spread the cost of a thread's reductions.
  std::int64_t row_thread_bytes = 128;
  /// The threads that copy a short row together, each 16 bytes at a time.
  std::int64_t row_least_copiers = 2;
  /// Of a block, where a gradient needs no sum over its row.
  std::int64_t row_gradient_bins = 1 << 14;
  /// Column-major rows are packed first unless a tile takes this much of each column.
  std::int64_t row_unpacked_column_bytes = 32;

  /// Longer rows are summed pair by pair, if tiles of their pairs would not fill the card.
  std::int64_t pairwise_short_row_bins = 256;
  /// The entries of a block of `pairwise`, whose result is in host or in device memory.
  std::int64_t pairwise_host_entries = 1 << 22;
  std::int64_t pairwise_device_entries = 1 << 24;
  /// Clusters are sought only if the doubted entries have this many terms, which take as long.
  std::int64_t pairwise_doubted_terms = 1 << 28;

  /// The lower bounds that `nearest` makes at a time.
  std::int64_t nearest_block_bytes = 64 << 20;
  std::int64_t nearest_queries_at_once = 8192;
  /// Few queries each get several lists, so that there is a warp for every place on the device.
  std::int64_t nearest_lists_per_multiprocessor = 32;

  std::int64_t model_block_threads = 256;
  /// Cells are split among threads until each multiprocessor has this many.
  std::int64_t model_threads_per_multiprocessor = 1024;
  /// A thread that takes fewer cells spends its time preparing the candidate.
  std::int64_t model_least_cells_per_thread = 8;
  /// One thread adds up to this many parts; more go to a block-wide reduction.
  std::int64_t model_most_serial_parts = 32;
  /// A tile bounds the scratch memory.
  std::int64_t model_tile_threads = 1 << 22;
  /// Stages take a thread for each data set, and small blocks spread a small batch over the card.
  std::int64_t fit_stage_threads = 64;
  /// The memory of a group of data sets.
  std::int64_t fit_group_bytes = std::int64_t{1} << 31;

  /// How many times slower the card is taken to be in float64 than in float32. 0 asks the card.
  std::int64_t float64_slowdown = 0;

  /// The defaults, changed by text such as "slab_bytes=1048576,model_block_threads=64".
  static tuning parse(std::string_view text);
  static tuning from_environment();
};

/// A parameter may be any power of two in its range. How its name begins decides which jobs of
/// tools/gpu_check/jobs.cpp it is timed on.
struct tunable {
  std::string_view name;
  std::int64_t tuning::*value;
  std::int64_t least, most;
  bool swept = true;  ///< Not if it describes the card, or is another's second name.
};

#define KULLBACK_TUNABLE(name, least, most) \
  tunable { #name, &tuning::name, least, most }
inline constexpr tunable tunables[] = {
    KULLBACK_TUNABLE(slab_bytes, 1 << 16, 1 << 27),
    KULLBACK_TUNABLE(row_block_threads, 64, 256),  // Held to `largest_row_block`.
    KULLBACK_TUNABLE(row_least_copiers, 1, 8),
    KULLBACK_TUNABLE(row_gradient_bins, 1 << 11, 1 << 18),
    KULLBACK_TUNABLE(row_thread_bytes, 64, 128),
    KULLBACK_TUNABLE(row_unpacked_column_bytes, 4, 64),
    KULLBACK_TUNABLE(pairwise_short_row_bins, 16, 1 << 18),
    KULLBACK_TUNABLE(pairwise_host_entries, 1 << 14, 1 << 25),
    KULLBACK_TUNABLE(pairwise_device_entries, 1 << 14, 1 << 27),
    KULLBACK_TUNABLE(pairwise_doubted_terms, 1, std::int64_t{1} << 34),
    KULLBACK_TUNABLE(nearest_block_bytes, 1 << 16, 1 << 29),
    KULLBACK_TUNABLE(nearest_queries_at_once, 16, 1 << 15),
    KULLBACK_TUNABLE(nearest_lists_per_multiprocessor, 1, 256),
    KULLBACK_TUNABLE(model_block_threads, 32, largest_model_block),
    KULLBACK_TUNABLE(model_threads_per_multiprocessor, 128, 1 << 13),
    KULLBACK_TUNABLE(model_least_cells_per_thread, 1, 64),
    KULLBACK_TUNABLE(model_most_serial_parts, 1, 256),
    KULLBACK_TUNABLE(model_tile_threads, 1 << 12, 1 << 25),
    KULLBACK_TUNABLE(fit_stage_threads, 32, largest_stage_block),
    KULLBACK_TUNABLE(fit_group_bytes, 1 << 16, std::int64_t{1} << 34),
    {"window_bytes", &tuning::slab_bytes, 1 << 16, 1 << 27, false},  // Its name in 0.1.0.
    {"float64_slowdown", &tuning::float64_slowdown, 1, 1 << 30, false},
};
#undef KULLBACK_TUNABLE

}  // namespace kullback::cuda
