#pragma once

#include <cstdint>

// As tuning.hpp, for sparse rows.

namespace kullback::cpu::tuning {

/// A task reads or merges about a millisecond's worth of entries.
inline constexpr std::int64_t sparse_task_entries = 1 << 16;
/// The rows of a block, whose sums stay in the first-level cache or the second. They are the last
/// of these over the bins that a pair shares, times the part of its entries that those are.
inline constexpr int least_block_rows = 4096, most_block_rows = 32768, crowded_block_rows = 12000;
/// Long rows make smaller blocks, so that threads can share the making of an index.
inline constexpr std::int64_t sparse_block_entries = 1 << 22;
/// So many queries meet a block while it is in the second-level cache.
inline constexpr std::int64_t sparse_band_rows = 128;
/// The sums of a group of queries fill half of that cache.
inline constexpr int group_sums = 1 << 16;
/// The dense bins of a query whose interactions are added one after another.
inline constexpr int sparse_run = 128;
/// A bin is held dense if one in so many rows of a block has it: for a product or a minimum, and
/// for an interaction that costs more.
inline constexpr int dense_share = 10, costly_dense_share = 3;

}  // namespace kullback::cpu::tuning
